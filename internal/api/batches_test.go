package api

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"
)

func TestBatchesWaitForRoomAndSingleRecordsDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := batches{semaphore.NewWeighted(maxScoreBody)}
		send := func(size int, chunked bool, takes time.Duration) (status int) {
			reply := httptest.NewRecorder()
			c, _ := gin.CreateTestContext(reply)
			c.Request = httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", size)))
			if chunked {
				c.Request.ContentLength = -1
			}
			b.admit(humagin.NewContext(nil, c), func(ctx huma.Context) {
				if body, _ := io.ReadAll(ctx.BodyReader()); len(body) != size {
					t.Errorf("the handler got %d bytes of %d", len(body), size)
				}
				time.Sleep(takes)
			})
			return reply.Code
		}
		go send(batchBytes, true, batchPatience*3/2) // of unknown size, so it takes all the room
		synctest.Wait()
		for i, c := range []struct {
			size    int
			chunked bool
			status  int
		}{{100, false, 200}, {100, true, 200}, {batchBytes, false, 429}, {batchBytes, false, 200}} {
			if got := send(c.size, c.chunked, 0); got != c.status {
				t.Errorf("request %d: got %d, want %d", i, got, c.status)
			}
		}
	})
}
