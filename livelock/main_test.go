package livelock_test

import (
	"testing"

	"github.com/cdg/cdg/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Run(m) }
