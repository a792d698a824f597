;;;; Hash maps and sets, whose calls take a memory block of keys at a time.

(in-package #:satom)

(defstruct (hash-map (:include resource) (:copier nil)
                     (:constructor wrap-hash-map (device handle key value)))
  key value
  (lock (sb-thread:make-mutex)))

(defmethod print-object ((map hash-map) stream)
  (apply #'print-resource map stream
         (mapcar #'scalar-name (remove nil (list (hash-map-key map) (hash-map-value map))))))

(cffi:defcstruct map-options
  (size :size) (key-type :int) (value-type :int) (capacity :uint64) (max-load :double)
  (seed :uint64) (flags :uint))

(defconstant +keys-by-bits+ 2)

(defun make-hash-map (key-type value-type &key (capacity 0) keys-by-bits)
  "An empty map on the current device, which grows as it must. With no VALUE-TYPE it is a set.
Float keys are equal by value, with one zero and one NaN, unless KEYS-BY-BITS."
  (check-type capacity (unsigned-byte 64))
  (let ((key (element-type key-type))
        (value (and value-type (element-type value-type))))
    (when (bool-type-p value)
      (fail "A map's values are numbers. Use UINT8 for BOOL."))
    (with-struct (options map-options key-type (bulk-code key)
                                      value-type (if value (bulk-code value) 0)
                                      capacity capacity
                                      flags (if keys-by-bits +keys-by-bits+ 0))
      (wrap-hash-map (context-device (context))
                     (call-giving :pointer "satom_map_create" :pointer (current-stream)
                                  :pointer options)
                     key value))))

(defun free-hash-map (map)
  (with-device ((hash-map-device map))
    (call "satom_map_destroy" :pointer (current-stream) :pointer (take-handle map))))

(defmacro with-hash-map ((variable key-type value-type &rest options) &body body)
  "Binds VARIABLE to a new map, which is freed however BODY is left."
  `(with-resource (,variable (make-hash-map ,key-type ,value-type ,@options) free-hash-map) ,@body))

(defmacro call-map (name map &rest types-and-arguments)
  "A map that grows under another thread's call would take the image down, so calls take turns."
  `(sb-thread:with-recursive-lock ((hash-map-lock ,map))
     (call ,name :pointer (current-stream) :pointer (handle ,map) ,@types-and-arguments)))

(defun keys-argument (map keys)
  (block-argument keys "keys" :element (hash-map-key map)))

(defun values-argument (map keys values)
  (cond ((hash-map-value map)
         (block-argument values "values" :element (hash-map-value map)
                                         :size (memory-block-size keys)))
        (values (fail "~S is a set, and has no values." map))
        (t (cffi:null-pointer))))

(defun found-argument (keys found)
  (block-argument found "flags" :element (scalar bool) :size (memory-block-size keys)))

(defun hash-map-insert (map keys &optional values)
  "Gives each new key an entry. One that exists keeps its value. Returns MAP."
  (call-map "satom_map_insert" map :pointer (keys-argument map keys)
            :pointer (values-argument map keys values) :uint64 (memory-block-size keys)
            :pointer (cffi:null-pointer))
  map)

(defun hash-map-assign (map keys values)
  "Leaves each key with its last value in this batch. Returns MAP."
  (call-map "satom_map_assign" map :pointer (keys-argument map keys)
            :pointer (values-argument map keys values) :uint64 (memory-block-size keys))
  map)

(defun hash-map-apply (map keys values &key (op :add))
  "Folds each key's values into its entry, by :ADD, :MIN or :MAX. Returns MAP."
  (choice op '(:add :min :max) "operation")
  (call-map "satom_map_apply" map :int (word-value :operation op) :pointer (keys-argument map keys)
            :pointer (values-argument map keys values) :uint64 (memory-block-size keys))
  map)

(defun hash-map-erase (map keys)
  "Absent keys are ignored. Returns MAP."
  (call-map "satom_map_erase" map :pointer (keys-argument map keys)
            :uint64 (memory-block-size keys))
  map)

(defun hash-map-find (map keys values &optional found)
  "Fills VALUES, with zero for an absent key, and the BOOL block FOUND. Returns both."
  (check-apart (list values found) (list keys))
  (call-map "satom_map_find" map :pointer (keys-argument map keys) :uint64 (memory-block-size keys)
            :pointer (values-argument map keys values)
            :pointer (if found (found-argument keys found) (cffi:null-pointer)))
  (values values found))

(defun hash-map-contains (map keys found)
  "Fills the BOOL block FOUND, and returns it."
  (check-apart (list found) (list keys))
  (call-map "satom_map_contains" map :pointer (keys-argument map keys)
            :uint64 (memory-block-size keys) :pointer (found-argument keys found))
  found)

(defun hash-map-count (map)
  (cffi:with-foreign-object (count :uint64)
    (call-map "satom_map_size" map :pointer count)
    (cffi:mem-ref count :uint64)))

(defun hash-map-entries (map)
  "Fresh vectors of the keys and of their values, in no set order. A set gives NIL for the second."
  (sb-thread:with-recursive-lock ((hash-map-lock map))
    (let ((count (hash-map-count map))
          (value (hash-map-value map)))
      (with-memory-blocks ((keys (scalar-name (hash-map-key map)) count)
                           (values (if value (scalar-name value) 'uint8) (if value count 0)))
        (cffi:with-foreign-object (written :uint64)
          (call-map "satom_map_entries" map :pointer (handle keys) :pointer (handle values)
                    :uint64 count :pointer written))
        (values (read-memory-block keys) (and value (read-memory-block values)))))))
