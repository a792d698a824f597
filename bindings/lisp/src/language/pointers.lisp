;;;; Pointers, arrays, places and shared memory, and the checks that keep accesses within bounds.

(in-package #:satom)

;;; Faults

(defun report-helper ()
  (helper "report"
          "LISP_BULKY void $NAME(SATOM_GLOBAL_PTR(uint64_t) faults, uint32_t site,
                            uint64_t index, uint64_t count) {
    if (satom_exchange(&faults[$CLAIMED], 1, SATOM_RELAXED, SATOM_DEVICE | SATOM_GLOBAL) == 0) {
        faults[$SITE] = site;
        faults[$INDEX] = index;
        faults[$COUNT] = count;
    }
}"
          "$CLAIMED" (fault-word :claimed) "$SITE" (fault-word :site)
          "$INDEX" (fault-word :index) "$COUNT" (fault-word :count)))

(defun site-arguments (control)
  "Registers a check of the current form, and gives the C arguments by which it reports. CONTROL
formats the index and the count."
  (let ((whereabouts (whereabouts)))
    (c "faults, first_site + ~D"
       (vector-push-extend (lambda (index count)
                             (apply #'make-error 'kernel-fault
                                    :status :bad-index :cause (phrase control index count)
                                    whereabouts))
                           (output-sites *output*)))))

;;; Pointers

(defun pointer-term (type cells count)
  (let ((name (declare-variable type nil)))
    (emit "~A.cells = ~A, ~A.at = 0, ~:*~A.count = ~A;" name cells name count)
    (term type name :stable t)))

(defun offset-helper (type)
  (helper (c "~A_offset" (pointer-stem type))
          "SATOM_FUNCTION $POINTER $NAME($POINTER p, uint64_t index) {
    p.at += index;
    return p;
}"
          "$POINTER" (c-type type)))

(defun cell-helper (type)
  "A stray access must land somewhere harmless, and in the same memory: for a buffer the fault
record's sink, and otherwise the array's first cell, which does not outlast the launch."
  (let ((cell (c-pointer (pointer-type-element type) (pointer-type-space type))))
    (helper (c "~A_cell" (pointer-stem type))
            "LISP_BULKY $CELL $NAME(
    $CELL cells, uint64_t index, uint64_t count,
    SATOM_GLOBAL_PTR(uint64_t) faults, uint32_t site) {
    if (index < count)
        return cells + index;
    $REPORT(faults, site, index, count);
    return $SINK;
}"
            "$CELL" cell "$REPORT" (report-helper)
            "$SINK" (if (eq (pointer-type-space type) :global)
                        (c "(~A)&faults[~D]" cell (fault-word :sink))
                        "cells"))))

(defun cell-address (pointer &optional (index "0"))
  "Emits the address of a cell, and gives its name."
  (let* ((type (term-type pointer))
         (address
           (if *checked*
               (c "~A(~A.cells, ~:*~A.at + ~A, ~2:*~A.count, ~*~A)"
                  (cell-helper type) (term-code pointer) index
                  (site-arguments "a thread used the index ~D in an array of ~D element~:P."))
               (c "~A.cells + (int64_t)(~:*~A.at + ~A)" (term-code (stabilize pointer)) index)))
         (name (fresh-name)))
    (incf (output-accesses *output*))
    (emit-statement :declare (c-pointer (pointer-type-element type) (pointer-type-space type))
                    name address)
    name))

(defun translate-indexing (array indices)
  "Gives the term for ARRAY, and code for the row-major index."
  (destructuring-bind (&whole terms pointer &rest indices) (translate-values (cons array indices))
    (let* ((type (term-type pointer))
           (dimensions (or (and (pointer-type-p type) (pointer-type-dimensions type)) '(nil)))
           (wrong (find-if-not #'integer-type-p indices :key #'term-type)))
      (flet ((refuse-indexing (cause fix)
               (refuse cause :given terms :fix fix
                             :accepted (list (cons (if (pointer-type-p type) type 'pointer)
                                                   (mapcar (constantly 'integer) dimensions))))))
        (cond ((not (pointer-type-p type))
               (refuse-indexing (phrase "~S is not a pointer or an array." array)
                                (phrase "declare it as ~A, or use it without AREF"
                                        (type-name (pointer-to type :global)))))
              ((/= (length indices) (length dimensions))
               (refuse-indexing (phrase "~S has ~D dimension~:P." array (length dimensions))
                                "give one index for each"))
              (wrong (refuse-indexing "an index must be an integer."
                                      (conversion-fix wrong (scalar int))))))
      (values pointer
              (loop for index in indices
                    for dimension in dimensions
                    for part = (term-code (cast index (scalar uint64)))
                    for code = part then (c "(~A * ~D + ~A)" code dimension part)
                    finally (return code))))))

(define-operator aref (array index &rest indices)
  (multiple-value-bind (pointer index) (translate-indexing array (cons index indices))
    (let ((type (term-type pointer)))
      (term (pointer-type-element type) (c "(*~A)" (cell-address pointer index))
            :space (pointer-type-space type)))))

(defun translate-place (form)
  "A term whose code can be assigned to, and names the same cell for as long as it is in scope."
  (let ((place (translate-value form)))
    (unless (term-space place)
      (refuse (phrase "~S is not a place." form)
              :fix "use a variable, a global that is not :CONSTANT, or (AREF ARRAY INDEX)"))
    place))

(defun indexing-p (form)
  (and (proper-list-p form) (named-p (first form) 'aref) (cddr form)
       (not (gethash (first form) *functions*))))

(define-operator pointer (place)
  (let ((expansion (expand-macro place)))
    (if (indexing-p expansion)
        ;; The result keeps the whole array's bounds, and is checked only when it is used.
        (multiple-value-bind (pointer index)
            (let ((*form* expansion))
              (translate-indexing (second expansion) (cddr expansion)))
          (let ((type (term-type pointer)))
            (expression (pointer-to (pointer-type-element type) (pointer-type-space type))
                        "~A(~A, ~A)" (offset-helper type) (term-code pointer) index)))
        (let ((place (translate-place place)))
          (unless (scalar-p (term-type place))
            (refuse (phrase "~S is a pointer already." (term-form place))
                    :given (list place) :accepted (mapcar #'list *scalars*)
                    :fix (phrase "leave out POINTER, or write ~S"
                                 `(pointer (aref ,(term-form place) 0)))))
          (pointer-term (pointer-to (term-type place) (term-space place))
                        (c "&~A" (term-code place)) 1)))))

(defun convert-for (place term role)
  "As CONVERT, where the fault may as well be the place's."
  (let ((type (term-type place))
        (form (term-form place)))
    (convert term type (phrase "~A ~S" role form)
             :given (list place term) :accepted (list (list type type))
             :fix (if (and (pointer-type-p type) (scalar-p (term-type term)))
                      (phrase "name a cell: ~S" `(set (aref ,form 0) ,(term-form term)))
                      (when-let (fix (start-fix place (term-type term)))
                        (phrase "~A, or else ~A" fix (conversion-fix term type)))))))

(defun assign (place term)
  "Gives the new value."
  (emit "~A = ~A;" (term-code place) (term-code (convert-for place term "the new value of")))
  (term (term-type place) (term-code place)))

(define-operator (set setf setq) (place value &rest more-pairs)
  (when (oddp (length more-pairs))
    (refuse "the last place has no value."))
  (loop for (place value) on (list* place value more-pairs) by #'cddr
        for term = (assign (translate-place place) (translate-value value))
        finally (return term)))

;;; Shared memory

(defun shared-dimension (form)
  (let ((size (literal-value (translate-value form))))
    (unless (typep size '(integer 1))
      (refuse (phrase "the size ~S is not a positive integer that is known beforehand." form)
              :fix "build it from literals, constants and kernel symbol macros"))
    size))

(defun bind-shared (symbol element dimensions)
  (let* ((count (reduce #'* dimensions))
         ;; An atomic on a narrow cell accesses the whole word around it.
         (bytes (* 4 (ceiling (* count (scalar-bytes element)) 4)))
         (name (fresh-name (check-variable symbol))))
    (when (> (incf (output-shared-bytes *output*) bytes) +max-shared-bytes+)
      (refuse (phrase "its shared memory comes to ~:D bytes, and the limit is ~:D."
                      (output-shared-bytes *output*) +max-shared-bytes+)))
    (declare-shared (c-type element) name (/ bytes (scalar-bytes element)))
    (cons symbol
          (if dimensions
              (pointer-term (pointer-to element :shared (and (rest dimensions) dimensions))
                            name count)
              (term element (c "~A[0]" name) :space :shared)))))

(define-operator with-shared-memory (bindings &body body)
  (let ((entries (loop for binding in (check-list bindings "the bindings")
                       collect (destructure ((variable type &rest sizes) binding)
                                 (bind-shared variable (find-type type #'scalar-p "an element type")
                                              (mapcar #'shared-dimension sizes))))))
    (check-distinct (mapcar #'car entries))
    (let ((*variables* (append entries *variables*)))
      (translate-body body wanted))))

(define-operator syncthreads ()
  (emit-statement :barrier)
  (no-value))
