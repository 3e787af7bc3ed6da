package formats

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

const (
	startBytes = 4 << 10  // enough to tell a format
	spillBytes = 32 << 20 // a longer stream waits in a temporary file
)

// source is a whole file that can be read at any offset, by many goroutines.
type source struct {
	*io.SectionReader
	start []byte
	close func()
	// inBlocks says that it will be read a block at a time, so that its length needs no limit.
	inBlocks bool
}

func newSource(r io.ReaderAt, offset, size int64, release func(), inBlocks bool) (source, error) {
	s := source{io.NewSectionReader(r, offset, size), make([]byte, min(size, startBytes)), release, inBlocks}
	if _, err := io.ReadFull(s.stream(), s.start); err != nil {
		release()
		return source{}, err
	}
	return s, nil
}

// stream reads the source from its beginning.
func (s source) stream() io.Reader { return io.NewSectionReader(s, 0, s.Size()) }

var isGzip = startsWith("\x1f\x8b")

// isZstd also knows a skippable frame, with which pzstd starts a file (RFC 8878, section 3.1.2).
func isZstd(start []byte) bool {
	return startsWith("\x28\xb5\x2f\xfd")(start) || hasAt(1, "\x2a\x4d\x18")(start) && start[0]&0xf0 == 0x50
}

func isCompressed(start []byte) bool { return isGzip(start) || isZstd(start) }

// open undoes any compression.
func open(ctx context.Context, r io.Reader, inBlocks bool) (source, error) {
	rest := restOfFile(r)
	compressed := &countingReader{Reader: r}
	buffered := bufio.NewReaderSize(compressed, 64<<10)
	start, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return source{}, err
	}
	switch {
	case isGzip(start):
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return source{}, unreadable("gzip", err)
		}
		return spool(ctx, &decompressor{format: "gzip", from: z, compressed: compressed}, inBlocks)
	case isZstd(start):
		// Without goroutines of its own, the decoder never reads r after we return.
		z, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return source{}, unreadable("zstd", err)
		}
		defer z.Close()
		return spool(ctx, &decompressor{format: "zstd", from: z, compressed: compressed}, inBlocks)
	case rest == nil:
		return spool(ctx, buffered, inBlocks)
	case rest.Size() > maxBytes && !inBlocks:
		return source{}, tooLarge(maxBytes, "bytes")
	}
	return newSource(rest, 0, rest.Size(), func() {}, inBlocks)
}

// restOfFile returns what is unread of a regular file, and nil for a stream.
func restOfFile(r io.Reader) *io.SectionReader {
	f, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	offset, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(f, offset, max(0, info.Size()-offset))
}

type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
	return n, err
}

// decompressor words a library's errors, and stops a file that expands without end.
type decompressor struct {
	format     string
	from       io.Reader
	compressed *countingReader
	written    int64
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.from.Read(p)
	d.written += int64(n)
	if d.written > max(freeExpansionBytes, maxExpansion*d.compressed.count) {
		return n, tooLarge(maxExpansion, "times its compressed size")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, unreadable(d.format, err)
	}
	return n, err
}

func unreadable(format string, err error) error {
	return usererr.InvalidFile.Errorf("", "the %s file is damaged or cut short (%w); copy or export it again", format, err)
}

// spool reads a stream to its end, into memory or, if it is long, a temporary file.
func spool(ctx context.Context, r io.Reader, inBlocks bool) (source, error) {
	data, err := io.ReadAll(io.LimitReader(r, spillBytes))
	if err != nil {
		return source{}, err
	}
	if len(data) < spillBytes {
		return newSource(bytes.NewReader(data), 0, int64(len(data)), func() {}, inBlocks)
	}
	f, err := os.CreateTemp("", "ballast-")
	if err != nil {
		return source{}, err
	}
	// Unlinked at once, so that not even a crash leaves loan data behind.
	err = os.Remove(f.Name())
	r = io.MultiReader(bytes.NewReader(data), r)
	var size int64
	for err == nil {
		var n int64
		n, err = io.CopyN(f, r, spillBytes)
		size += n
		if size > maxBytes && !inBlocks {
			err = tooLarge(maxBytes, "bytes once unzipped")
		} else if ctx.Err() != nil {
			err = ctx.Err()
		}
	}
	if !errors.Is(err, io.EOF) {
		f.Close()
		return source{}, err
	}
	return newSource(f, 0, size, func() { f.Close() }, inBlocks)
}

// text returns the source as UTF-8, by its byte order mark or the declared encoding.
func (s source) text(ctx context.Context, o Options) (source, error) {
	const bom = "\ufeff"
	if bytes.HasPrefix(s.start, []byte(bom)) {
		return newSource(s, int64(len(bom)), s.Size()-int64(len(bom)), func() {}, s.inBlocks)
	}
	declared, err := htmlindex.Get(o.Encoding)
	if err != nil {
		declared = unicode.UTF8
	}
	markedUTF16 := bytes.HasPrefix(s.start, []byte("\xff\xfe")) || bytes.HasPrefix(s.start, []byte("\xfe\xff"))
	if declared == unicode.UTF8 && !markedUTF16 {
		return source{s.SectionReader, s.start, func() {}, s.inBlocks}, nil
	}
	return spool(ctx, transform.NewReader(s.stream(), unicode.BOMOverride(declared.NewDecoder())), s.inBlocks)
}
