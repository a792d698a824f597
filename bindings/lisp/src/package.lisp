;;; Unlike DEFPACKAGE, this can be evaluated again once later files have added exports.
(uiop:define-package #:satom
  (:use #:common-lisp)
  (:import-from #:alexandria
                #:ensure-list #:if-let #:proper-list-p #:when-let #:with-gensyms)
  ;; CL-USER inherits these from SBCL, so symbols of our own would clash there. Kernels match the
  ;; language's words by name, and nothing is defined on them.
  (:import-from #:sb-alien #:void #:int #:double)
  (:import-from #:sb-ext #:atomic-update)
  ;; Likewise for the many packages that use ALEXANDRIA.
  (:import-from #:alexandria #:xor)
  (:export
   ;; Conditions
   #:satom-error #:satom-error-status
   #:kernel-error #:kernel-error-name #:kernel-error-form #:kernel-error-given
   #:kernel-error-accepted #:kernel-error-fix #:kernel-fault #:stale-kernel
   #:undefined-callee
   ;; Devices
   #:with-device #:with-cuda #:use-device #:current-device #:list-devices #:synchronize-context
   ;; cl-cuda's contexts and settings
   #:init-cuda #:get-cuda-device #:device-compute-capability #:create-cuda-context
   #:destroy-cuda-context #:*cuda-device* #:*cuda-context* #:*cuda-stream* #:device-total-bytes
   #:device-total-kbytes #:device-total-mbytes #:device-total-gbytes #:*show-messages*
   #:*sdk-not-found* #:*nvcc-options* #:*nvcc-binary* #:*tmp-path*
   ;; Timers
   #:create-timer #:destroy-timer #:with-timer #:start-timer #:stop-timer #:synchronize-timer
   #:elapsed-time
   ;; Raw memory
   #:alloc-device-memory #:free-device-memory #:with-device-memory #:alloc-host-memory
   #:free-host-memory #:with-host-memory #:host-memory-aref #:memcpy-host-to-device
   #:memcpy-device-to-host #:cffi-type #:cffi-type-size
   ;; Memory blocks
   #:memory-block #:memory-block-p #:memory-block-type #:memory-block-size
   #:memory-block-host-ptr #:memory-block-device-ptr #:memory-block-aref
   #:alloc-memory-block #:free-memory-block #:with-memory-block #:with-memory-blocks
   #:sync-memory-block #:read-memory-block #:write-memory-block
   ;; Definitions
   #:defkernel #:defkernelmacro #:defkernel-symbol-macro #:expand-macro #:expand-macro-1
   #:defglobal #:global-ref #:kernel-source #:compile-kernel
   ;; Bulk calls
   #:histogram-into #:scatter-into
   #:hll #:hll-p #:make-hll #:free-hll #:with-hll #:hll-add #:hll-add-strings #:hll-merge
   #:hll-estimate #:hll-precision #:hll-to-octets #:hll-from-octets
   #:hash-map #:hash-map-p #:make-hash-map #:free-hash-map #:with-hash-map #:hash-map-insert
   #:hash-map-assign #:hash-map-apply #:hash-map-erase #:hash-map-find #:hash-map-contains
   #:hash-map-count #:hash-map-entries
   ;; Types
   #:void #:bool #:int8 #:uint8 #:int16 #:uint16 #:int #:uint #:int32 #:uint32 #:int64 #:uint64
   #:half #:float #:double
   #:bool* #:int8* #:uint8* #:int16* #:uint16* #:int* #:uint* #:int32* #:uint32* #:int64* #:uint64*
   #:half* #:float* #:double* #:curand-state-xorwow #:curand-state-xorwow*
   #:float3 #:float4 #:double3 #:double4 #:float3* #:float4* #:double3* #:double4*
   ;; The kernel language's words that COMMON-LISP lacks
   #:thread-idx-x #:thread-idx-y #:thread-idx-z #:block-idx-x #:block-idx-y #:block-idx-z
   #:block-dim-x #:block-dim-y #:block-dim-z #:grid-dim-x #:grid-dim-y #:grid-dim-z
   #:pointer #:with-shared-memory #:syncthreads #:xor #:shl #:shr
   #:rsqrt #:cbrt #:exp2 #:expm1 #:log2 #:log10 #:log1p #:erf #:erfc #:hypot #:fma
   #:__exp #:__divide #:double-to-int-rn #:dot
   #:curand-init-xorwow #:curand-uniform-float-xorwow #:curand-uniform-double-xorwow
   #:curand-normal-float-xorwow #:curand-normal-double-xorwow
   #:atomic-load #:atomic-store #:atomic-exchange #:atomic-cas #:atomic-compare-exchange
   #:atomic-update #:atomic-fence))

;;; CL-USER inherits another DEFGLOBAL from SBCL. It keeps that one, and can still use this package.
(shadowing-import (find-symbol "DEFGLOBAL" '#:cl-user) '#:cl-user)
