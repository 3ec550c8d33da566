package host

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// The reasons, beside the system's own, for which a file is not read.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("too large")
)

// ReadText reads a regular file of at most limit bytes, and drops a UTF-8 byte
// order mark. It never waits on a FIFO or a device, as os.ReadFile would.
func ReadText(path string, limit int64) (string, error) {
	text, err := ReadStart(path, limit+1)
	if int64(len(text)) > limit {
		return "", &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	return strings.TrimPrefix(text, "\uFEFF"), err
}

// ReadStart reads up to limit bytes from the start of a regular file.
func ReadStart(path string, limit int64) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.String(), err
}
