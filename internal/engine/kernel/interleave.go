package kernel

// Quartet is four columns of one length, each with a centre and a scale.
type Quartet struct {
	Columns       [4][]float64
	Centre, Scale [4]float64
}

// Interleave writes the centred and scaled values side by side: row i's go to dst[i*stride:].
func (q *Quartet) Interleave(dst []float64, stride int) {
	a := q.Columns[0]
	b, c, d := q.Columns[1][:len(a)], q.Columns[2][:len(a)], q.Columns[3][:len(a)]
	for i := interleaveHead(q, dst, stride); i < len(a); i++ {
		out := (*[4]float64)(dst[i*stride:])
		out[0], out[1] = (a[i]-q.Centre[0])*q.Scale[0], (b[i]-q.Centre[1])*q.Scale[1]
		out[2], out[3] = (c[i]-q.Centre[2])*q.Scale[2], (d[i]-q.Centre[3])*q.Scale[3]
	}
}

// Transpose writes column j of m to dst[j*stride:]. Up to three more values may follow each.
func Transpose(dst []float64, stride int, m *Matrix[float64]) {
	q := Quartet{Scale: [4]float64{1, 1, 1, 1}}
	for i := 0; i < m.Rows; i += 4 {
		for k := range q.Columns {
			q.Columns[k] = m.Row(i + k)[:m.Cols]
		}
		q.Interleave(dst[i:], stride)
	}
}
