//go:build !(amd64 || arm64) || purego

package kernel

// Instructions names the instruction set in use. Results can differ in their
// last digits from one to another.
func Instructions() string { return "portable" }

func (p *product[T]) tile(i, j, lines int) { p.portableTile(i, j, lines) }

func logistic[T Float](eta *Matrix[T], y, w, loss, square []T) {
	portableLogistic(eta, y, w, loss, square)
}

func axpy[T Float](y []T, a T, x []T) { portableAxpy(y, a, x) }

func dot[T Float](x, y []T) T { return portableDot(x, y) }
