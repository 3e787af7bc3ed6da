package experiments_test

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/web/runview"
)

func TestTheReportFollowsItsVersion(t *testing.T) {
	experiments.CheckTheReportFollowsItsVersion(t, runview.File)
}
