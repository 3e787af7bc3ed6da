package pages

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"

	"github.com/ballast-risk/ballast/web/report"
)

var (
	//go:embed assets/pages.css
	ownCSS string
	//go:embed assets/icon.svg
	iconSVG string

	stylesheet = asset{"ballast.css", "text/css; charset=utf-8", report.CSS + ownCSS}
	icon       = asset{"icon.svg", "image/svg+xml", iconSVG}
)

// asset is a file that the binary holds.
type asset struct{ name, contentType, content string }

// url changes with the content, so a browser may keep the file for good.
func (a asset) url() string {
	return fmt.Sprintf("/assets/%s?%.6x", a.name, sha256.Sum256([]byte(a.content)))
}

func (s *site) assetRoutes() {
	for _, a := range []asset{stylesheet, icon} {
		s.public("GET /assets/"+a.name, func(v *visit) error {
			v.c.Header("Cache-Control", "public, max-age=31536000, immutable")
			v.write(http.StatusOK, a.contentType, []byte(a.content))
			return nil
		})
	}
}
