#include "textflag.h"

TEXT ·prefetchAll(SB), NOSPLIT, $0-40
	MOVD base+0(FP), R0
	MOVD items_base+8(FP), R1
	MOVD items_len+16(FP), R2
	MOVD size+32(FP), R3
	B    test

next:
	MOVWU.P 4(R1), R4
	MUL     R3, R4
	ADD     R0, R4
	PRFM    (R4), PLDL1KEEP

test:
	SUBS $1, R2
	BGE  next
	RET
