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

	stylesheet = newAsset("ballast.css", "text/css; charset=utf-8", report.CSS+ownCSS)
	icon       = newAsset("icon.svg", "image/svg+xml", iconSVG)
)

// asset is a file that the binary holds. Its url changes with its content, so a browser may keep it for good.
type asset struct{ name, contentType, content, url string }

func newAsset(name, contentType, content string) asset {
	return asset{name, contentType, content, fmt.Sprintf("/assets/%s?%.6x", name, sha256.Sum256([]byte(content)))}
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
