#pragma once

// Unrolls a loop over the rows of a tile or a transform fully, so that its vectors stay in
// registers. AddressSanitizer keeps them in memory anyway, and is slow to compile the copies.
#ifdef __SANITIZE_ADDRESS__
#define MSCRED_UNROLL
#else
#define MSCRED_UNROLL _Pragma("GCC unroll 8")
#endif
