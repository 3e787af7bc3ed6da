package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const keyBytes = 32

// Keys encrypt with the first key, and decrypt with any. With none, secrets can be neither saved nor read.
type Keys []key

type key struct {
	id   string // safe to store and to show
	aead cipher.AEAD
}

// NewKey returns the text of a random key.
func NewKey() string {
	random := make([]byte, keyBytes)
	rand.Read(random)
	return base64.StdEncoding.EncodeToString(random)
}

// ParseKeys reads one key or more, apart by commas or white space.
func ParseKeys(text string) (keys Keys, err error) {
	for i, word := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		raw, err := base64.StdEncoding.DecodeString(word)
		if err != nil || len(raw) != keyBytes {
			return nil, fmt.Errorf("key %d is not %d bytes in base64: make one with `openssl rand -base64 %[2]d`", i+1, keyBytes)
		}
		block, err := aes.NewCipher(raw)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(raw)
		keys = append(keys, key{id: hex.EncodeToString(sum[:4]), aead: aead})
	}
	if keys == nil {
		return nil, errors.New("it holds no key")
	}
	return keys, nil
}

// encrypt uses AES-256-GCM. The name is authenticated too, so that a value is of no use in another row.
func (k key) encrypt(name string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(name))
}

func (keys Keys) decrypt(name string, encrypted []byte) (plain []byte, ok bool) {
	for _, k := range keys {
		if plain, err := k.aead.Open(nil, nil, encrypted, []byte(name)); err == nil {
			return plain, true
		}
	}
	return nil, false
}
