package kernel

// Axpy adds a x to y. Both are padded, as by NewVector or Row.
func Axpy[T Float](y []T, a T, x []T) { axpy(y, a, x[:len(y)]) }

// Dot returns x'y. Both are padded, as by NewVector or Row.
func Dot[T Float](x, y []T) T { return dot(x, y[:len(x)]) }

// Logistic turns each linear score eta[i][j] into w[i] (p - y[i]), where p is
// its probability. Each column's weighted log loss is added to loss, and its
// weighted squared error to square; both are padded.
func Logistic[T Float](eta *Matrix[T], y, w, loss, square []T) {
	logistic(eta, y[:eta.Rows], w[:eta.Rows], loss[:eta.stride], square[:eta.stride])
}
