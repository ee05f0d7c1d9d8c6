// Package rowlock explores a lock on a database's row with locktest, through calls. It has only tests.
package rowlock
