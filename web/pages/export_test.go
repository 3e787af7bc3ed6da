package pages

import (
	"github.com/gin-gonic/gin"

	"github.com/ballast-risk/ballast/internal/platform/api"
)

// Routes lists every page.
func Routes() gin.RoutesInfo { return newSite(api.Services{}, nil).router.Routes() }
