package redislock

import (
	_ "github.com/alicebob/miniredis/v2"
	_ "github.com/go-redsync/redsync/v4/redis/goredis/v9"
	_ "github.com/redis/go-redis/v9"
)
