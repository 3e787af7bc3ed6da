package experiments

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
)

// Download is a file that stays compressed until it is written, since one of predictions can run to gigabytes.
type Download struct {
	Size  int64
	plain []byte
	parts [][]byte
}

// DownloadOf is for a file that is not stored.
func DownloadOf(file []byte) Download { return Download{Size: int64(len(file)), plain: file} }

func (d *Download) add(part []byte) error {
	var header zstd.Header
	if header.Decode(part) != nil || !header.HasFCS { // a short part may not state its size
		lines, err := decompressor.DecodeAll(part, nil)
		if err != nil {
			return err
		}
		header.FrameContentSize = uint64(len(lines))
	}
	d.Size += int64(header.FrameContentSize)
	d.parts = append(d.parts, part)
	return nil
}

// Send writes the file. A reply that states the Size shows by its length if this fails.
func (d Download) Send(w io.Writer) error {
	_, err := w.Write(d.plain)
	var lines []byte
	for i := 0; i < len(d.parts) && err == nil; i++ {
		lines, err = decompressor.DecodeAll(d.parts[i], lines[:0])
		if err == nil {
			_, err = w.Write(lines)
		}
	}
	return err
}

// Bytes returns the whole file.
func (d Download) Bytes() ([]byte, error) {
	file := bytes.NewBuffer(make([]byte, 0, d.Size))
	err := d.Send(file)
	return file.Bytes(), err
}
