// The runtime API. Names and numbers are those that NVIDIA documents.
#pragma once

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
} cudaMemcpyKind;

enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaSharedMemConfig { cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaSharedCarveout { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1, cudaSharedmemCarveoutMaxShared = 100 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };

#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2
#define cudaEventRecordDefault 0
#define cudaEventWaitDefault 0
#define cudaOccupancyDefault 0
#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaHostAllocWriteCombined 4
#define cudaHostRegisterDefault 0
#define cudaHostRegisterPortable 1
#define cudaHostRegisterMapped 2
#define cudaMemAttachGlobal 1
#define cudaMemAttachHost 2
#define cudaMemAttachSingle 4
#define cudaDeviceScheduleAuto 0
#define cudaDeviceScheduleSpin 1
#define cudaDeviceScheduleYield 2
#define cudaDeviceScheduleBlockingSync 4
#define cudaDeviceBlockingSync 4
#define cudaDeviceMapHost 8
#define cudaCpuDeviceId (-1)
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUmemPoolHandle_st *cudaMemPool_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

typedef struct cudaPointerAttributes {
    enum cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
} cudaPointerAttributes;

typedef struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
} cudaFuncAttributes;

typedef struct cudaExtent { size_t width, height, depth; } cudaExtent;
typedef struct cudaPos { size_t x, y, z; } cudaPos;
typedef struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; } cudaPitchedPtr;
__FERROCL_MAKE(cudaExtent, (size_t width, size_t height, size_t depth), width, height, depth)
__FERROCL_MAKE(cudaPos, (size_t x, size_t y, size_t z), x, y, z)
__FERROCL_MAKE(cudaPitchedPtr, (void *pointer, size_t pitch, size_t width, size_t height), pointer, pitch, width, height)

typedef struct cudaMemcpy3DParms {
    void *srcArray __FERROCL_NO("textures are"), *dstArray __FERROCL_NO("textures are");
    cudaPos srcPos, dstPos;
    cudaPitchedPtr srcPtr, dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
} cudaMemcpy3DParms;

#ifdef __cplusplus
#define __FERROCL_OR(value) = value
extern "C" {
#else
#define __FERROCL_OR(value)
#endif

cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);

cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);
cudaError_t __ferroclDeviceName(char *name, int capacity, int device);

cudaError_t cudaMalloc(void **pointer, size_t size);
cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags __FERROCL_OR(cudaMemAttachGlobal));
cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags);
cudaError_t cudaFree(void *pointer);
cudaError_t cudaFreeHost(void *pointer);
cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *pointer);
cudaError_t __ferroclAllocationOf(enum cudaMemoryType *type, void **start, size_t *size, const void *pointer);
cudaError_t cudaMemGetInfo(size_t *free, size_t *total);
cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags);
cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol);
cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol);

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind, cudaStream_t stream __FERROCL_OR(0));
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream __FERROCL_OR(0));
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream __FERROCL_OR(0));
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream __FERROCL_OR(0));
cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream __FERROCL_OR(0));
cudaError_t __ferroclFill(void *to, unsigned value, size_t element_size, size_t count, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags __FERROCL_OR(0));
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data);

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream __FERROCL_OR(0));
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream);
cudaError_t __ferroclSharedMemoryOf(size_t *fixed, size_t *most_dynamic, const void *kernel);
cudaError_t __ferroclAllowSharedMemory(const void *kernel, size_t size);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared __FERROCL_OR(0), cudaStream_t stream __FERROCL_OR(0));

#ifdef __cplusplus
}
#endif

// Other spellings of the calls above.
#define __FERROCL_AS(name, parameters, ...) static __inline__ cudaError_t name parameters { return __VA_ARGS__; }

__FERROCL_AS(cudaThreadSynchronize, (void), cudaDeviceSynchronize())
__FERROCL_AS(cudaThreadExit, (void), cudaDeviceReset())
__FERROCL_AS(cudaMallocHost, (void **pointer, size_t size), cudaHostAlloc(pointer, size, 0))
__FERROCL_AS(cudaMallocAsync, (void **pointer, size_t size, cudaStream_t stream), cudaMalloc(pointer, size))
__FERROCL_AS(cudaFreeAsync, (void *pointer, cudaStream_t stream), cudaFree(pointer))
__FERROCL_AS(cudaChooseDevice, (int *device, const cudaDeviceProp *wanted), cudaGetDevice(device))
__FERROCL_AS(cudaDeviceCanAccessPeer, (int *can, int device, int peer), *can = 0, cudaSetDevice(device | peer))
__FERROCL_AS(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), cudaSetDevice(-1))
__FERROCL_AS(cudaDeviceDisablePeerAccess, (int peer), cudaSetDevice(-1))
__FERROCL_AS(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
             least && (*least = 0), greatest && (*greatest = 0), cudaSuccess)
__FERROCL_AS(cudaStreamGetPriority, (cudaStream_t stream, int *priority), *priority = 0, cudaSuccess)
__FERROCL_AS(cudaStreamCreate, (cudaStream_t *stream), cudaStreamCreateWithFlags(stream, 0))
__FERROCL_AS(cudaStreamCreateWithPriority, (cudaStream_t *stream, unsigned flags, int priority), cudaStreamCreateWithFlags(stream, flags))
__FERROCL_AS(cudaEventCreate, (cudaEvent_t *event), cudaEventCreateWithFlags(event, 0))
__FERROCL_AS(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream __FERROCL_OR(0), unsigned flags __FERROCL_OR(0)),
             cudaEventRecord(event, stream))
__FERROCL_AS(cudaMemsetAsync, (void *to, int value, size_t size, cudaStream_t stream __FERROCL_OR(0)), __ferroclFill(to, value, 1, size, stream))
__FERROCL_AS(cudaRuntimeGetVersion, (int *version), (*version = CUDART_VERSION, cudaSuccess))
__FERROCL_AS(cudaDriverGetVersion, (int *version), cudaRuntimeGetVersion(version))

static __inline__ cudaError_t __ferroclThenWait(cudaError_t started) { return started ? started : cudaStreamSynchronize(0); }
__FERROCL_AS(cudaMemcpy, (void *to, const void *from, size_t size, cudaMemcpyKind kind),
             __ferroclThenWait(cudaMemcpyAsync(to, from, size, kind, 0)))
__FERROCL_AS(cudaMemcpy2D,
             (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind),
             __ferroclThenWait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, 0)))
__FERROCL_AS(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
             cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice))
__FERROCL_AS(cudaMemcpyPeerAsync,
             (void *to, int to_device, const void *from, int from_device, size_t size, cudaStream_t stream __FERROCL_OR(0)),
             cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream))
__FERROCL_AS(cudaMemset, (void *to, int value, size_t size), __ferroclThenWait(cudaMemsetAsync(to, value, size, 0)))
__FERROCL_AS(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
             __ferroclThenWait(cudaMemset2DAsync(to, pitch, value, width, height, 0)))
__FERROCL_AS(cudaMemcpyToSymbol,
             (const void *symbol, const void *from, size_t size, size_t offset __FERROCL_OR(0), cudaMemcpyKind kind __FERROCL_OR(cudaMemcpyHostToDevice)),
             __ferroclThenWait(cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, 0)))
__FERROCL_AS(cudaMemcpyFromSymbol,
             (void *to, const void *symbol, size_t size, size_t offset __FERROCL_OR(0), cudaMemcpyKind kind __FERROCL_OR(cudaMemcpyDeviceToHost)),
             __ferroclThenWait(cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, 0)))

static __inline__ cudaError_t cudaMalloc3D(cudaPitchedPtr *box, cudaExtent extent) {
    box->xsize = extent.width, box->ysize = extent.height;
    return cudaMallocPitch(&box->ptr, &box->pitch, extent.width, extent.height * extent.depth);
}

static __inline__ char *__ferroclSlice(cudaPitchedPtr box, cudaPos origin, size_t z) {
    return (char *)box.ptr + ((origin.z + z) * box.ysize + origin.y) * box.pitch + origin.x;
}

static __inline__ cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream __FERROCL_OR(0)) {
    cudaError_t error = cudaSuccess;
    for (size_t z = 0; z < copy->extent.depth && !error; z++)
        error = cudaMemcpy2DAsync(__ferroclSlice(copy->dstPtr, copy->dstPos, z), copy->dstPtr.pitch,
                                  __ferroclSlice(copy->srcPtr, copy->srcPos, z), copy->srcPtr.pitch,
                                  copy->extent.width, copy->extent.height, copy->kind, stream);
    return error;
}

static __inline__ cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream __FERROCL_OR(0)) {
    cudaError_t error = cudaSuccess;
    for (size_t z = 0; z < extent.depth && !error; z++)
        error = cudaMemset2DAsync(__ferroclSlice(to, make_cudaPos(0, 0, 0), z), to.pitch, value, extent.width, extent.height, stream);
    return error;
}
__FERROCL_AS(cudaMemcpy3D, (const cudaMemcpy3DParms *copy), __ferroclThenWait(cudaMemcpy3DAsync(copy, 0)))
__FERROCL_AS(cudaMemset3D, (cudaPitchedPtr to, int value, cudaExtent extent), __ferroclThenWait(cudaMemset3DAsync(to, value, extent, 0)))

// Hints, which never change a result.
__FERROCL_AS(cudaSetDeviceFlags, (unsigned flags), cudaSuccess)
__FERROCL_AS(cudaDeviceSetCacheConfig, (enum cudaFuncCache preference), cudaSuccess)
__FERROCL_AS(cudaDeviceSetSharedMemConfig, (enum cudaSharedMemConfig configuration), cudaSuccess)
__FERROCL_AS(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value), cudaSuccess)
__FERROCL_AS(cudaGetDeviceFlags, (unsigned *flags), *flags = cudaDeviceMapHost, cudaSuccess)
__FERROCL_AS(cudaDeviceGetCacheConfig, (enum cudaFuncCache *preference), *preference = cudaFuncCachePreferNone, cudaSuccess)
__FERROCL_AS(cudaDeviceGetSharedMemConfig, (enum cudaSharedMemConfig *configuration), *configuration = cudaSharedMemBankSizeFourByte, cudaSuccess)
__FERROCL_AS(cudaFuncSetCacheConfig, (const void *kernel, enum cudaFuncCache preference), cudaSuccess)
__FERROCL_AS(cudaMemAdvise, (const void *pointer, size_t size, enum cudaMemoryAdvise advice, int device), cudaSuccess)
__FERROCL_AS(cudaDeviceGetDefaultMemPool, (cudaMemPool_t *pool, int device), *pool = (cudaMemPool_t)1, cudaSuccess)
__FERROCL_AS(cudaMemPoolSetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value), cudaSuccess)
__FERROCL_AS(cudaProfilerStart, (void), cudaSuccess)
__FERROCL_AS(cudaProfilerStop, (void), cudaSuccess)
__FERROCL_AS(cudaMemPrefetchAsync, (const void *pointer, size_t size, int device, cudaStream_t stream __FERROCL_OR(0)), cudaSuccess)
__FERROCL_AS(cudaStreamAttachMemAsync, (cudaStream_t stream, void *pointer, size_t size __FERROCL_OR(0), unsigned flags __FERROCL_OR(4)), cudaSuccess)

#define __FERROCL_FILL_FIELD(number, name, NAME, field) cudaDeviceGetAttribute(&value, cudaDevAttr##name, device), properties->field = value;
static __inline__ cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    int value = 0;
    size_t unused;
    cudaError_t error = __ferroclDeviceName(properties ? properties->name : NULL, sizeof properties->name, device);
    if (error) return error;
    __FERROCL_ATTRIBUTES(__FERROCL_FILL_FIELD)
    return cudaMemGetInfo(&unused, &properties->totalGlobalMem);
}

static __inline__ cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    cudaError_t error = __ferroclAllocationOf(attributes ? &attributes->type : NULL, NULL, NULL, pointer);
    if (error) return error;
    attributes->device = attributes->type == cudaMemoryTypeUnregistered ? -2 : 0;
    attributes->devicePointer = attributes->type == cudaMemoryTypeUnregistered ? NULL : (void *)pointer;
    attributes->hostPointer = attributes->type == cudaMemoryTypeDevice ? NULL : (void *)pointer;
    return cudaSuccess;
}

static __inline__ int __ferroclAttribute(cudaDeviceAttr attribute) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, attribute, 0), value;
}

// Registers and local memory limit no launch here, so they count as none.
static __inline__ cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    size_t fixed, most_dynamic;
    cudaError_t error = __ferroclSharedMemoryOf(attributes ? &fixed : NULL, &most_dynamic, kernel);
    if (error) return error;
    cudaFuncAttributes found = {fixed, 0, 0, __ferroclAttribute(cudaDevAttrMaxThreadsPerBlock), 0, 70, 70, (int)most_dynamic};
    return *attributes = found, cudaSuccess;
}

__FERROCL_AS(cudaFuncSetAttribute, (const void *kernel, enum cudaFuncAttribute attribute, int value),
             attribute == cudaFuncAttributeMaxDynamicSharedMemorySize ? __ferroclAllowSharedMemory(kernel, value) : cudaSuccess)

static __inline__ cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared) {
    cudaFuncAttributes needs;
    cudaError_t error = cudaFuncGetAttributes(blocks && threads > 0 ? &needs : NULL, kernel);
    if (error) return error;
    int fits = threads <= needs.maxThreadsPerBlock && shared <= (size_t)needs.maxDynamicSharedSizeBytes;
    size_t room = __ferroclAttribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    *blocks = fits ? __ferroclAttribute(cudaDevAttrMaxBlocksPerMultiprocessor) : 0;
    while (*blocks * ((threads + 31L) / 32 * 32) > __ferroclAttribute(cudaDevAttrMaxThreadsPerMultiProcessor) ||
           *blocks * (shared + needs.sharedSizeBytes) > room)
        --*blocks;
    return cudaSuccess;
}

static __inline__ cudaError_t __ferroclBestBlock(int *grid, int *threads, const void *kernel, size_t (*shared_for)(int threads),
                                                 size_t shared, int limit) {
    cudaError_t error;
    *threads = __ferroclAttribute(cudaDevAttrMaxThreadsPerBlock);
    if (limit > 0 && limit < *threads) *threads = limit;
    for (*grid = 0;; *threads /= 2) {
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(grid, kernel, *threads, shared_for ? shared_for(*threads) : shared);
        if (error || *grid > 0 || *threads == 1) break;
    }
    *grid *= __ferroclAttribute(cudaDevAttrMultiProcessorCount);
    return error;
}

#ifdef __cplusplus
#define __FERROCL_TYPED(name, parameters, ...) template <class T> __FERROCL_AS(name, parameters, __VA_ARGS__)
__FERROCL_AS(cudaEventCreate, (cudaEvent_t *event, unsigned flags), cudaEventCreateWithFlags(event, flags))
__FERROCL_TYPED(cudaMalloc, (T **pointer, size_t size), cudaMalloc((void **)pointer, size))
__FERROCL_TYPED(cudaMallocHost, (T **pointer, size_t size, unsigned flags = 0), cudaHostAlloc((void **)pointer, size, flags))
__FERROCL_TYPED(cudaHostAlloc, (T **pointer, size_t size, unsigned flags), cudaHostAlloc((void **)pointer, size, flags))
__FERROCL_TYPED(cudaMallocManaged, (T **pointer, size_t size, unsigned flags = 1), cudaMallocManaged((void **)pointer, size, flags))
__FERROCL_TYPED(cudaMallocAsync, (T **pointer, size_t size, cudaStream_t stream), cudaMalloc(pointer, size))
__FERROCL_TYPED(cudaMallocPitch, (T **pointer, size_t *pitch, size_t width, size_t height), cudaMallocPitch((void **)pointer, pitch, width, height))
__FERROCL_TYPED(cudaHostGetDevicePointer, (T **device, void *host, unsigned flags), cudaHostGetDevicePointer((void **)device, host, flags))
__FERROCL_TYPED(cudaGetSymbolAddress, (void **pointer, const T &symbol), cudaGetSymbolAddress(pointer, (const void *)&symbol))
__FERROCL_TYPED(cudaGetSymbolSize, (size_t *size, const T &symbol), cudaGetSymbolSize(size, (const void *)&symbol))
__FERROCL_TYPED(cudaMemcpyToSymbol,
                (const T &symbol, const void *from, size_t size, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice),
                cudaMemcpyToSymbol((const void *)&symbol, from, size, offset, kind))
__FERROCL_TYPED(cudaMemcpyFromSymbol,
                (void *to, const T &symbol, size_t size, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost),
                cudaMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind))
__FERROCL_TYPED(cudaMemcpyToSymbolAsync,
                (const T &symbol, const void *from, size_t size, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0),
                cudaMemcpyToSymbolAsync((const void *)&symbol, from, size, offset, kind, stream))
__FERROCL_TYPED(cudaMemcpyFromSymbolAsync,
                (void *to, const T &symbol, size_t size, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0),
                cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, size, offset, kind, stream))
__FERROCL_TYPED(cudaLaunchKernel,
                (T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0),
                cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream))
__FERROCL_TYPED(cudaFuncSetCacheConfig, (T *kernel, cudaFuncCache preference), cudaSuccess)
__FERROCL_TYPED(cudaFuncSetSharedMemConfig, (T *kernel, cudaSharedMemConfig configuration), cudaSuccess)
__FERROCL_TYPED(cudaFuncSetAttribute, (T *kernel, cudaFuncAttribute attribute, int value), cudaFuncSetAttribute((const void *)kernel, attribute, value))
__FERROCL_TYPED(cudaFuncGetAttributes, (cudaFuncAttributes *attributes, T *kernel), cudaFuncGetAttributes(attributes, (const void *)kernel))
__FERROCL_TYPED(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, T *kernel, int threads, size_t shared),
                cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared))
__FERROCL_TYPED(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *blocks, T *kernel, int threads, size_t shared, unsigned flags),
                cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared))
// The callback may take its status as any integer.
__FERROCL_TYPED(cudaStreamAddCallback, (cudaStream_t stream, void (*callback)(cudaStream_t, T, void *), void *data, unsigned flags),
                cudaStreamAddCallback(stream, (cudaStreamCallback_t)callback, data, flags))
__FERROCL_TYPED(cudaOccupancyMaxPotentialBlockSize, (int *grid, int *threads, T *kernel, size_t shared = 0, int limit = 0),
                __ferroclBestBlock(grid, threads, (const void *)kernel, NULL, shared, limit))
#endif
