// Package clientgo explores the unchanged leader election of Kubernetes' client-go with locktest. It has only tests. It is a
// module of its own, and no part of CI, since client-go takes minutes to compile.
//
//	go test -C internal/e2e/clientgo -v
package clientgo
