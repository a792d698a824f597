;;;; Histograms and scatters of memory blocks. They work on the blocks' device side. The plain names
;;;; HISTOGRAM and SCATTER are left to users' kernels.

(in-package #:satom)

(defun block-argument (block role &key element size)
  "BLOCK's device pointer, once it is known to have the ELEMENT and SIZE that its ROLE needs."
  (unless (and (memory-block-p block)
               (or (null element) (eq element (memory-block-element block)))
               (or (null size) (= size (memory-block-size block))))
    (fail "The ~A must be a memory block~@[ of ~A~]~@[ with ~D element~:P~], and ~S is not."
          role (and element (scalar-name element)) size block))
  (handle block))

(defun bulk-code (element)
  (when (record-p element)
    (fail "Bulk calls take numbers, and ~A is not one." (scalar-name element)))
  (scalar-code element))

(defun block-code (block)
  (bulk-code (memory-block-element block)))

(defun check-apart (outputs inputs)
  (loop for (output . others) on (remove nil outputs)
        when (or (member output others) (member output inputs))
          do (fail "~S is written by this call, so it cannot be passed twice." output)))

(defun choice (keyword keywords role)
  "KEYWORD's place among KEYWORDS."
  (or (position keyword keywords)
      (fail "~S is not a known ~A. Use one of ~{~S~^ ~}." keyword role keywords)))

;;; Histograms

(defun edge-type (numbers)
  (or (find-if (lambda (type) (every (lambda (number) (holds-p type number)) numbers))
               (list (scalar int64) (scalar uint64) (scalar double)))
      (fail "The bins' limits must be real numbers, and ~S are not." numbers)))

(defun bins-from-edges (sample-code count edges)
  (unless (= (length edges) (1+ count))
    (fail "~D bin~:P need ~D edges, and ~D were given." count (1+ count) (length edges)))
  (let ((type (edge-type edges))
        (index -1))
    (cffi:with-foreign-object (memory :uint64 (length edges))
      (map nil (lambda (edge) (store-scalar type edge memory (incf index))) edges)
      (call-giving :pointer "satom_bins_from_edges" :pointer (current-stream) :int sample-code
                   :uint64 count :int (scalar-code type) :pointer memory))))

(defun even-bins (samples count range)
  ;; Two satom_numbers, each a word for its type and a word for its value.
  (cffi:with-foreign-objects ((limits :uint64 4) (bins :pointer))
    (cond ((null range)
           (call "satom_sample_range" :pointer (current-stream) :int (block-code samples)
                 :pointer (handle samples) :uint64 (memory-block-size samples)
                 :pointer limits :pointer (cffi:mem-aptr limits :uint64 2)))
          ((typep range '(cons real (cons real null)))
           (loop for limit in range
                 for word in '(0 2)
                 for type = (edge-type (list limit))
                 do (setf (cffi:mem-aref limits :uint64 word) (scalar-code type))
                    (store-scalar type limit limits (1+ word))))
          (t (fail "The range must be a list (LOW HIGH), and ~S is not." range)))
    ;; CFFI passes a struct only through libffi and a C compiler, so these go word by word. On
    ;; x86-64 the second finds one register left: it goes to the stack, and BINS takes the register.
    (flet ((word (index) (cffi:mem-aref limits :uint64 index)))
      (call "satom_bins_even" :pointer (current-stream) :int (block-code samples) :uint64 count
            :uint64 (word 0) :uint64 (word 1)
            #+x86-64 :pointer #+x86-64 bins
            :uint64 (word 2) :uint64 (word 3)
            #-x86-64 :pointer #-x86-64 bins))
    (cffi:mem-ref bins :pointer)))

(defun histogram-into (counts samples &key range edges accumulate)
  "Counts SAMPLES into COUNTS, a block of UINT64 with an element for each bin, and returns COUNTS.
The bins lie between a sequence of EDGES, or evenly over the RANGE (LOW HIGH) or that of SAMPLES."
  (when (and range edges)
    (fail "Give HISTOGRAM-INTO a range or edges, not both."))
  (check-apart (list counts) (list samples))
  (let* ((out (block-argument counts "counts" :element (scalar uint64)))
         (in (block-argument samples "samples"))
         (bins (if edges
                   (bins-from-edges (block-code samples) (memory-block-size counts) edges)
                   (even-bins samples (memory-block-size counts) range))))
    (unwind-protect (call "satom_histogram" :pointer (current-stream) :pointer bins :pointer in
                          :uint64 (memory-block-size samples) :pointer out
                          :uint (if accumulate 1 0))
      (call "satom_bins_destroy" :pointer (current-stream) :pointer bins)))
  counts)

;;; Scatters

(cffi:defcstruct scatter-request
  (size :size) (op :int) (flags :uint) (type :int) (index-type :int) (width :uint64)
  (cells :uint64) (out :pointer) (count :uint64) (index :pointer) (values :pointer)
  (positions :pointer))

(defun scatter-into (out index values &key (op :add) (width 1) reproducible positions)
  "Folds each row of VALUES into the row of OUT that INDEX names, and returns OUT. A row has WIDTH
elements. For :ARGMIN and :ARGMAX, the INT64 block POSITIONS gets each cell's winning row."
  (check-apart (list out positions) (list index values))
  (let ((out-pointer (block-argument out "output"))
        (index-pointer (block-argument index "index")))
    (unless (and (typep width '(integer 1 #x80000000)) (zerop (mod (memory-block-size out) width)))
      (fail "~S does not divide into rows of width ~S." out width))
    (when (bool-type-p (memory-block-element out))
      (fail "SCATTER-INTO takes numbers, and ~S holds none." out))
    (with-struct (request scatter-request
                  op (choice op '(:add :mul :min :max :assign :argmin :argmax) "operation")
                  flags (if reproducible 1 0)
                  type (block-code out) index-type (block-code index) width width
                  cells (/ (memory-block-size out) width) out out-pointer
                  count (memory-block-size index) index index-pointer
                  values (block-argument values "values" :element (memory-block-element out)
                                                         :size (* width (memory-block-size index)))
                  positions (if (or positions (member op '(:argmin :argmax)))
                                (block-argument positions "positions" :element (scalar int64)
                                                                      :size (memory-block-size out))
                                (cffi:null-pointer)))
      (call "satom_scatter" :pointer (current-stream) :pointer request)))
  out)
