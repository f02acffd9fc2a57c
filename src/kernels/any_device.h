#pragma once

#ifdef __CUDACC__
#define MSCRED_ON_ANY_DEVICE __host__ __device__
#else
#define MSCRED_ON_ANY_DEVICE
#endif
