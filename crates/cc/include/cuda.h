// The core of the driver API, mostly as another spelling of the runtime API.
#pragma once
#pragma clang system_header
#include <cuda_runtime.h>
#include <stdint.h>

#define __cuda_cuda_h__
#define CUDA_VERSION CUDART_VERSION
#define CUDAAPI
#define CUDA_CB

#define __FERROCL_RESULT(code, name, NAME, text) CUDA_ERROR_##NAME = code,
typedef enum cudaError_enum { __FERROCL_COMMON_ERRORS(__FERROCL_RESULT) CUDA_SUCCESS = 0 } CUresult;

#define __FERROCL_DRIVER_ATTRIBUTE(number, name, NAME, field) CU_DEVICE_ATTRIBUTE_##NAME = number,
typedef enum CUdevice_attribute_enum { __FERROCL_ATTRIBUTES(__FERROCL_DRIVER_ATTRIBUTE) } CUdevice_attribute;

typedef enum CUmemorytype_enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_UNIFIED = 4 } CUmemorytype;
typedef enum CUjit_option_enum {
    CU_JIT_MAX_REGISTERS, CU_JIT_THREADS_PER_BLOCK, CU_JIT_WALL_TIME, CU_JIT_INFO_LOG_BUFFER,
    CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
} CUjit_option;

enum { CU_COMPUTEMODE_DEFAULT, CU_COMPUTEMODE_PROHIBITED = 2, CU_COMPUTEMODE_EXCLUSIVE_PROCESS };
enum { CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING };
enum { CU_EVENT_DEFAULT, CU_EVENT_BLOCKING_SYNC, CU_EVENT_DISABLE_TIMING };
enum { CU_MEMHOSTALLOC_PORTABLE = 1, CU_MEMHOSTALLOC_DEVICEMAP = 2, CU_MEMHOSTALLOC_WRITECOMBINED = 4 };
enum { CU_MEM_ATTACH_GLOBAL = 1, CU_MEM_ATTACH_HOST };
enum { CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD, CU_CTX_SCHED_BLOCKING_SYNC = 4, CU_CTX_MAP_HOST = 8 };

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef cudaStream_t CUstream;
typedef cudaEvent_t CUevent;
typedef void (*CUstreamCallback)(CUstream stream, CUresult status, void *data);

#define CU_STREAM_LEGACY cudaStreamLegacy
#define CU_STREAM_PER_THREAD cudaStreamPerThread
#define CU_LAUNCH_PARAM_END ((void *)0)
#define CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)

typedef struct CUDA_MEMCPY2D_st {
    size_t srcXInBytes, srcY;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    size_t srcPitch, dstXInBytes, dstY;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;

#ifdef __cplusplus
extern "C" {
#endif
CUresult __ferroclCreateContext(CUcontext *context, CUdevice device);
CUresult __ferroclDestroyContext(CUcontext context);
CUresult __ferroclGetContext(CUcontext *context);
CUresult __ferroclSetContext(CUcontext context);
CUresult __ferroclPushContext(CUcontext context);
CUresult __ferroclPopContext(CUcontext *context);
CUresult __ferroclLoadModule(CUmodule *module, const void *image);
CUresult __ferroclLoadModuleFile(CUmodule *module, const char *path);
CUresult __ferroclUnloadModule(CUmodule module);
CUresult __ferroclModuleSymbol(void **handle, CUmodule module, const char *name);
CUresult __ferroclLaunchPacked(CUfunction kernel, dim3 grid, dim3 block, const void *arguments, size_t size, size_t shared, CUstream stream);
#ifdef __cplusplus
}
#endif

#define __FERROCL_DRIVER(name, parameters, ...) static __inline__ CUresult name parameters { return (CUresult)(__VA_ARGS__); }

#define __FERROCL_RESULT_NAME(code, name, NAME, text) case code: return "CUDA_ERROR_" #NAME;
static __inline__ const char *__ferroclResultName(CUresult result) {
    switch ((int)result) { __FERROCL_COMMON_ERRORS(__FERROCL_RESULT_NAME) }
    return result ? cudaGetErrorName((cudaError_t)result) : "CUDA_SUCCESS";
}

static __inline__ cudaError_t __ferroclCheckDevice(CUdevice device) {
    int unused;
    return cudaDeviceGetAttribute(&unused, cudaDevAttrWarpSize, device);
}

__FERROCL_DRIVER(cuInit, (unsigned flags), __ferroclCheckDevice(0))
__FERROCL_DRIVER(cuDriverGetVersion, (int *version), cudaDriverGetVersion(version))
__FERROCL_DRIVER(cuGetErrorName, (CUresult error, const char **name), *name = __ferroclResultName(error), 0)
__FERROCL_DRIVER(cuGetErrorString, (CUresult error, const char **text), *text = cudaGetErrorString((cudaError_t)error), 0)

__FERROCL_DRIVER(cuDeviceGetCount, (int *count), cudaGetDeviceCount(count))
__FERROCL_DRIVER(cuDeviceGet, (CUdevice *device, int ordinal), __ferroclCheckDevice(*device = ordinal))
__FERROCL_DRIVER(cuDeviceGetName, (char *name, int capacity, CUdevice device), __ferroclDeviceName(name, capacity, device))
__FERROCL_DRIVER(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device),
                 cudaDeviceGetAttribute(value, (cudaDeviceAttr)attribute, device))
__FERROCL_DRIVER(cuDeviceComputeCapability, (int *major, int *minor, CUdevice device),
                 *minor = __ferroclAttribute(cudaDevAttrComputeCapabilityMinor),
                 cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device))
__FERROCL_DRIVER(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer), *can = 0, __ferroclCheckDevice(device | peer))
__FERROCL_DRIVER(cuDeviceTotalMem, (size_t *total, CUdevice device), cudaMemGetInfo(total, total))

__FERROCL_DRIVER(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), *context = (CUcontext)1, __ferroclCheckDevice(device))
__FERROCL_DRIVER(cuDevicePrimaryCtxRelease, (CUdevice device), __ferroclCheckDevice(device))
__FERROCL_DRIVER(cuDevicePrimaryCtxReset, (CUdevice device), cudaDeviceReset())
__FERROCL_DRIVER(cuCtxCreate, (CUcontext *context, unsigned flags, CUdevice device), __ferroclCreateContext(context, device))
__FERROCL_DRIVER(cuCtxDestroy, (CUcontext context), __ferroclDestroyContext(context))
__FERROCL_DRIVER(cuCtxSetCurrent, (CUcontext context), __ferroclSetContext(context))
__FERROCL_DRIVER(cuCtxGetCurrent, (CUcontext *context), __ferroclGetContext(context))
__FERROCL_DRIVER(cuCtxPushCurrent, (CUcontext context), __ferroclPushContext(context))
__FERROCL_DRIVER(cuCtxPopCurrent, (CUcontext *context), __ferroclPopContext(context))
__FERROCL_DRIVER(cuCtxGetDevice, (CUdevice *device), cudaGetDevice(device))
__FERROCL_DRIVER(cuCtxSynchronize, (void), cudaDeviceSynchronize())
#define cuCtxCreate_v2 cuCtxCreate

#ifdef __cplusplus
// As CUDA 13 spells it.
typedef struct CUctxCreateParams_st { void *execAffinityParams; int numExecAffinityParams; void *cigParams; } CUctxCreateParams;
__FERROCL_DRIVER(cuCtxCreate, (CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device),
                 cuCtxCreate(context, flags, device))
#endif

__FERROCL_DRIVER(cuMemGetInfo, (size_t *free, size_t *total), cudaMemGetInfo(free, total))
__FERROCL_DRIVER(cuMemAlloc, (CUdeviceptr *pointer, size_t size), cudaMalloc((void **)pointer, size))
__FERROCL_DRIVER(cuMemAllocManaged, (CUdeviceptr *pointer, size_t size, unsigned flags), cudaMallocManaged((void **)pointer, size, flags))
__FERROCL_DRIVER(cuMemAllocPitch, (CUdeviceptr *pointer, size_t *pitch, size_t width, size_t height, unsigned element_size),
                 cudaMallocPitch((void **)pointer, pitch, width, height))
__FERROCL_DRIVER(cuMemAllocHost, (void **pointer, size_t size), cudaMallocHost(pointer, size))
__FERROCL_DRIVER(cuMemHostAlloc, (void **pointer, size_t size, unsigned flags), cudaHostAlloc(pointer, size, flags))
__FERROCL_DRIVER(cuMemHostGetDevicePointer, (CUdeviceptr *device, void *host, unsigned flags),
                 cudaHostGetDevicePointer((void **)device, host, flags))
__FERROCL_DRIVER(cuMemHostRegister, (void *pointer, size_t size, unsigned flags), cudaHostRegister(pointer, size, flags))
__FERROCL_DRIVER(cuMemHostUnregister, (void *pointer), cudaHostUnregister(pointer))
__FERROCL_DRIVER(cuMemFree, (CUdeviceptr pointer), cudaFree((void *)pointer))
__FERROCL_DRIVER(cuMemFreeHost, (void *pointer), cudaFreeHost(pointer))

#define __FERROCL_COPY(name, To, From, kind)                                                                     \
    __FERROCL_DRIVER(name, (To to, From from, size_t size), cudaMemcpy((void *)to, (const void *)from, size, kind)) \
    __FERROCL_DRIVER(name##Async, (To to, From from, size_t size, CUstream stream),                              \
                     cudaMemcpyAsync((void *)to, (const void *)from, size, kind, stream))
__FERROCL_COPY(cuMemcpy, CUdeviceptr, CUdeviceptr, cudaMemcpyDefault)
__FERROCL_COPY(cuMemcpyHtoD, CUdeviceptr, const void *, cudaMemcpyHostToDevice)
__FERROCL_COPY(cuMemcpyDtoH, void *, CUdeviceptr, cudaMemcpyDeviceToHost)
__FERROCL_COPY(cuMemcpyDtoD, CUdeviceptr, CUdeviceptr, cudaMemcpyDeviceToDevice)

#define __FERROCL_CORNER(copy, side)                                                                             \
    ((copy->side##MemoryType == CU_MEMORYTYPE_HOST ? (char *)copy->side##Host : (char *)copy->side##Device) +    \
     copy->side##Y * copy->side##Pitch + copy->side##XInBytes)
__FERROCL_DRIVER(cuMemcpy2DAsync, (const CUDA_MEMCPY2D *copy, CUstream stream),
                 cudaMemcpy2DAsync(__FERROCL_CORNER(copy, dst), copy->dstPitch, __FERROCL_CORNER(copy, src), copy->srcPitch,
                                   copy->WidthInBytes, copy->Height, cudaMemcpyDefault, stream))
__FERROCL_DRIVER(cuMemcpy2D, (const CUDA_MEMCPY2D *copy), __ferroclThenWait((cudaError_t)cuMemcpy2DAsync(copy, 0)))
__FERROCL_DRIVER(cuMemsetD2D8, (CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height),
                 cudaMemset2D((void *)to, pitch, value, width, height))

#define __FERROCL_SET(name, T)                                                                \
    __FERROCL_DRIVER(name##Async, (CUdeviceptr to, T value, size_t count, CUstream stream),   \
                     __ferroclFill((void *)to, value, sizeof value, count, stream))           \
    __FERROCL_DRIVER(name, (CUdeviceptr to, T value, size_t count), __ferroclThenWait((cudaError_t)name##Async(to, value, count, 0)))
__FERROCL_SET(cuMemsetD8, unsigned char)
__FERROCL_SET(cuMemsetD16, unsigned short)
__FERROCL_SET(cuMemsetD32, unsigned)

__FERROCL_DRIVER(cuStreamCreate, (CUstream *stream, unsigned flags), cudaStreamCreateWithFlags(stream, flags))
__FERROCL_DRIVER(cuStreamDestroy, (CUstream stream), cudaStreamDestroy(stream))
__FERROCL_DRIVER(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
__FERROCL_DRIVER(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
__FERROCL_DRIVER(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), cudaStreamWaitEvent(stream, event, flags))
__FERROCL_DRIVER(cuStreamAddCallback, (CUstream stream, CUstreamCallback callback, void *data, unsigned flags),
                 cudaStreamAddCallback(stream, (cudaStreamCallback_t)callback, data, flags))
__FERROCL_DRIVER(cuLaunchHostFunc, (CUstream stream, cudaHostFn_t function, void *data), cudaLaunchHostFunc(stream, function, data))

__FERROCL_DRIVER(cuEventCreate, (CUevent *event, unsigned flags), cudaEventCreateWithFlags(event, flags))
__FERROCL_DRIVER(cuEventDestroy, (CUevent event), cudaEventDestroy(event))
__FERROCL_DRIVER(cuEventRecord, (CUevent event, CUstream stream), cudaEventRecord(event, stream))
__FERROCL_DRIVER(cuEventSynchronize, (CUevent event), cudaEventSynchronize(event))
__FERROCL_DRIVER(cuEventQuery, (CUevent event), cudaEventQuery(event))
__FERROCL_DRIVER(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end), cudaEventElapsedTime(milliseconds, start, end))

__FERROCL_DRIVER(cuModuleLoad, (CUmodule *module, const char *path), __ferroclLoadModuleFile(module, path))
__FERROCL_DRIVER(cuModuleLoadData, (CUmodule *module, const void *image), __ferroclLoadModule(module, image))
__FERROCL_DRIVER(cuModuleLoadFatBinary, (CUmodule *module, const void *image), cuModuleLoadData(module, image))
__FERROCL_DRIVER(cuModuleLoadDataEx, (CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values),
                 cuModuleLoadData(module, image))
__FERROCL_DRIVER(cuModuleUnload, (CUmodule module), __ferroclUnloadModule(module))
__FERROCL_DRIVER(cuModuleGetFunction, (CUfunction *kernel, CUmodule module, const char *name), __ferroclModuleSymbol((void **)kernel, module, name))

static __inline__ CUresult cuModuleGetGlobal(CUdeviceptr *pointer, size_t *size, CUmodule module, const char *name) {
    void *symbol;
    int error = __ferroclModuleSymbol(&symbol, module, name);
    if (!error && pointer) error = cudaGetSymbolAddress((void **)pointer, (const void *)symbol);
    if (!error && size) error = cudaGetSymbolSize(size, (const void *)symbol);
    return (CUresult)error;
}

__FERROCL_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, CUfunction kernel, int threads, size_t shared),
                 cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared))
__FERROCL_DRIVER(cuOccupancyMaxPotentialBlockSize,
                 (int *grid, int *threads, CUfunction kernel, size_t (*shared_for)(int threads), size_t shared, int limit),
                 __ferroclBestBlock(grid, threads, kernel, shared_for, shared, limit))

static __inline__ CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                          unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments, void **extra) {
    dim3 grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
    const void *packed = NULL;
    size_t size = 0;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = extra[1];
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *(size_t *)extra[1];
    }
    int error = packed ? (int)__ferroclLaunchPacked(kernel, grid, block, packed, size, shared, stream)
                       : (int)cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
    return error == cudaErrorInvalidConfiguration ? CUDA_ERROR_INVALID_VALUE : (CUresult)error;
}
