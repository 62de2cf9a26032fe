// The CUDA runtime API and, in CUDA source, everything that device code can call.
#pragma once
#pragma clang system_header

// Programs test for the guards of NVIDIA's headers.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define CUDART_VERSION 12000

#include <ferrocl/base.h>
#ifdef __CUDA__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
// Before <cmath>, so that `std::sin` and the rest find their device overloads.
#include <ferrocl/math.h>
#include <cmath>
#include <cstdlib>
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif

#include <ferrocl/vectors.h>
#include <ferrocl/errors.h>
#include <ferrocl/properties.h>
#include <ferrocl/api.h>
#include <ferrocl/unsupported.h>
#ifdef __CUDA__
#include <ferrocl/device.h>
#include <ferrocl/intrinsics.h>
#include <ferrocl/rounding.h>
#include <ferrocl/atomics.h>
#endif
