;;; Unlike DEFPACKAGE, this can be evaluated again once language/atomics.lisp has added exports.
(uiop:define-package #:satom
  (:use #:common-lisp)
  (:import-from #:alexandria
                #:ensure-list #:if-let #:proper-list-p #:when-let #:with-gensyms)
  ;; CL-USER inherits these from SBCL, so symbols of our own would clash there. Kernels match the
  ;; language's words by name, and nothing is defined on them.
  (:import-from #:sb-alien #:void #:int #:double)
  (:import-from #:sb-ext #:atomic-update)
  (:export
   ;; Conditions
   #:satom-error #:satom-error-status
   #:kernel-error #:kernel-error-name #:kernel-error-form #:kernel-error-given
   #:kernel-error-accepted #:kernel-error-fix #:kernel-fault #:stale-kernel
   ;; Devices
   #:with-device #:with-cuda #:use-device #:current-device #:list-devices #:synchronize-context
   ;; Memory blocks
   #:memory-block #:memory-block-p #:memory-block-type #:memory-block-size
   #:memory-block-host-ptr #:memory-block-device-ptr #:memory-block-aref
   #:alloc-memory-block #:free-memory-block #:with-memory-block #:with-memory-blocks
   #:sync-memory-block #:read-memory-block #:write-memory-block
   ;; Definitions
   #:defkernel #:defkernelmacro #:defkernel-symbol-macro #:expand-macro #:expand-macro-1
   #:kernel-source #:compile-kernel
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
   #:half* #:float* #:double*
   ;; The kernel language's words that COMMON-LISP lacks
   #:thread-idx-x #:thread-idx-y #:thread-idx-z #:block-idx-x #:block-idx-y #:block-idx-z
   #:block-dim-x #:block-dim-y #:block-dim-z #:grid-dim-x #:grid-dim-y #:grid-dim-z
   #:pointer #:with-shared-memory #:syncthreads #:xor #:shl #:shr
   #:rsqrt #:cbrt #:exp2 #:expm1 #:log2 #:log10 #:log1p #:erf #:erfc #:hypot #:fma
   #:__exp #:__divide #:double-to-int-rn
   #:atomic-load #:atomic-store #:atomic-exchange #:atomic-cas #:atomic-compare-exchange
   #:atomic-update #:atomic-fence))
