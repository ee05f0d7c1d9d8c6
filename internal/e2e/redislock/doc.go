// Package redislock explores the unchanged go-redsync client with locktest, over go-redis and miniredis. It has only tests.
//
//	go test -C internal/e2e ./redislock -v
package redislock
