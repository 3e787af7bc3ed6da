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
)

func TestBatchesWaitForRoomAndSingleRecordsDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBatches(0)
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
		stall := func() { send(batchBytes, true, batchTimeout*3/2) } // of unknown size, so it counts as the largest
		go stall()
		synctest.Wait()
		if got := send(batchBytes, true, 0); got != 200 {
			t.Errorf("behind one slow sender: got %d", got)
		}
		for range 3 {
			go stall()
		}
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

func TestOnlySoMuchIsDecodedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newBatches(0), time.Now()
		done, _ := b.turn(t.Context(), Batch{RawBody: make([]byte, maxScoreBody)})
		time.AfterFunc(time.Second, done)
		for _, c := range []struct {
			size  int
			waits time.Duration
		}{{batchBytes - 1, 0}, {batchBytes, time.Second}} {
			if _, err := b.turn(t.Context(), Batch{RawBody: make([]byte, c.size)}); err != nil || time.Since(began) != c.waits {
				t.Errorf("%d bytes: got %v after %v", c.size, err, time.Since(began))
			}
		}
	})
}
