;;;; HyperLogLog sketches.

(in-package #:satom)

(defstruct (hll (:include resource) (:constructor wrap-hll (device handle)) (:copier nil)))

(defmethod print-object ((sketch hll) stream)
  (print-resource sketch stream))

(defun sketch-handle (sketch)
  (check-type sketch hll)
  (handle sketch))

(defun profile-code (profile)
  (1+ (choice profile '(:spark :datasketches) "profile")))

(defun make-hll (&key (precision 14) (profile :spark))
  "An empty sketch on the current device. PROFILE is :SPARK or :DATASKETCHES."
  (check-type precision (signed-byte 32))
  (wrap-hll (context-device (context))
            (call-giving :pointer "satom_hll_create" :pointer (current-stream)
                         :int (profile-code profile) :int precision)))

(defun free-hll (sketch)
  (with-device ((hll-device sketch))
    (call "satom_hll_destroy" :pointer (current-stream) :pointer (take-handle sketch))))

(defmacro with-hll ((variable &rest options) &body body)
  "Binds VARIABLE to (MAKE-HLL . OPTIONS), which is freed however BODY is left."
  `(with-resource (,variable (make-hll ,@options) free-hll) ,@body))

(defun hll-add (sketch items)
  "Adds a memory block's elements. Returns SKETCH."
  (call "satom_hll_add" :pointer (current-stream) :pointer (sketch-handle sketch)
        :int (block-code items) :pointer (handle items) :uint64 (memory-block-size items))
  sketch)

(defun hll-add-strings (sketch strings)
  "Adds a sequence of Lisp strings, as UTF-8. Returns SKETCH."
  (let* ((parts (map 'list (lambda (text) (sb-ext:string-to-octets text :external-format :utf-8))
                     strings))
         (size 0)
         (offsets (cons 0 (mapcar (lambda (part) (incf size (length part))) parts)))
         (octets (make-array size :element-type '(unsigned-byte 8))))
    (mapc (lambda (part offset) (replace octets part :start1 offset)) parts offsets)
    (with-memory-blocks ((starts 'uint64 (length offsets)) (bytes 'uint8 size))
      (call "satom_hll_add_strings" :pointer (current-stream) :pointer (sketch-handle sketch)
            :int (block-code starts) :pointer (handle (write-memory-block starts offsets))
            :uint64 (length parts) :pointer (handle (write-memory-block bytes octets))
            :uint64 size)))
  sketch)

(defun hll-merge (sketch other)
  "Makes SKETCH what it would be had it also seen the items of OTHER. Returns SKETCH."
  (call "satom_hll_merge" :pointer (current-stream)
        :pointer (sketch-handle sketch) :pointer (sketch-handle other))
  sketch)

(defun hll-estimate (sketch)
  "The number of distinct items, as a double."
  (call-giving :double "satom_hll_estimate" :pointer (current-stream)
               :pointer (sketch-handle sketch)))

(cffi:defcstruct hll-view (registers :pointer) (precision :int) (profile :int))

(defun hll-precision (sketch)
  (cffi:with-foreign-object (view '(:struct hll-view))
    (call "satom_hll_get_view" :pointer (sketch-handle sketch) :pointer view)
    (cffi:foreign-slot-value view '(:struct hll-view) 'precision)))

(defun hll-to-octets (sketch)
  "The sketch in its profile's format."
  (let* ((size (call-for :uint64 "satom_hll_saved_size" :pointer (sketch-handle sketch)))
         (octets (cffi:make-shareable-byte-vector size)))
    (cffi:with-pointer-to-vector-data (bytes octets)
      (call "satom_hll_save" :pointer (current-stream) :pointer (handle sketch)
            :pointer bytes :uint64 size))
    octets))

(defun load-hll (octets profile)
  (cffi:with-pointer-to-vector-data (bytes (coerce octets '(simple-array (unsigned-byte 8) (*))))
    (wrap-hll (context-device (context))
              (call-giving :pointer "satom_hll_load" :pointer (current-stream)
                           :int (profile-code profile) :pointer bytes :uint64 (length octets)))))

(defun hll-from-octets (octets &key (profile :spark) precision)
  "A new sketch on the current device, which the caller frees. It must have PRECISION, if that is
given: Spark's octets have no header, so truncated ones may pass for a smaller sketch."
  (check-type precision (or null integer))
  (let* ((sketch (load-hll octets profile))
         (found (hll-precision sketch)))
    (when (and precision (/= found precision))
      (free-hll sketch)
      (fail "These ~D octets are a sketch of precision ~D, not ~D." (length octets) found precision))
    sketch))
