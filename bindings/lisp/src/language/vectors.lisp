;;;; Vectors in kernels. OpenCL C has no operators for structs, so all work is on their components.

(in-package #:satom)

(defun vector-term (type components)
  (let ((members (record-members type)))
    (expression type "~A(~{~A~^, ~})"
                (helper (c "make_~A" (string (type-name type)))
                        (c "SATOM_FUNCTION $V $NAME(~{$T ~(~A~)~^, ~}) {~@
                            ~4@Tconst $V vector = {~:*~(~{~A~^, ~}~)};~%    return vector;~%}"
                           members)
                        "$V" (c-type type) "$T" (c-type (record-component type)))
                (mapcar #'term-code components))))

(defun component (vector member)
  "It is a place if VECTOR is."
  (term (record-component (term-type vector)) (c "~A.~(~A~)" (term-code vector) member)
        :space (term-space vector)))

(defun components (vector)
  (let ((vector (stabilize vector)))
    (mapcar (lambda (member) (component vector member)) (record-members (term-type vector)))))

(defun refuse-vectors (rule terms signatures)
  "SIGNATURES gives the lists of types that would do, for a type of vector."
  (refuse (phrase "~A ~A." (first *form*) rule)
          :given terms
          :accepted (alexandria:mappend signatures (remove-if-not #'vector-type-p *records*))))

(defun vector-arithmetic (sign a b operation)
  "Applies OPERATION to each pair of components. In a product or quotient, a number stands for a
vector of its copies."
  (let* ((type (find-if #'vector-type-p (list (term-type a) (term-type b))))
         (number (record-component type))
         (scales (find sign '("*" "/") :test #'string=)))
    (flet ((spread (term)
             (cond ((eq (term-type term) type) (components term))
                   ((and scales (or (integer-type-p (term-type term)) (converts-p term number)))
                    (make-list (length (record-members type))
                               :initial-element (stabilize (cast term number))))
                   (t (refuse-vectors
                       (phrase "takes vectors of one type~:[~;, or a vector and a number~]" scales)
                       (list a b)
                       (lambda (type)
                         `((,type ,type) ,@(and scales `((,type ,(record-component type)))))))))))
      (vector-term type (mapcar operation (spread a) (spread b))))))

(defun vector-constructor (type)
  (operator (&rest components)
    (let ((terms (translate-values components))
          (accepted (list (mapcar (constantly (record-component type)) (record-members type)))))
      (unless (= (length terms) (length (record-members type)))
        (refuse (phrase "a ~A has ~D components." (type-name type) (length (record-members type)))
                :given terms :accepted accepted))
      (vector-term type (loop for term in terms
                              collect (convert term (record-component type) "a component"
                                               :given terms :accepted accepted))))))

(defun vector-accessor (type member)
  (operator (vector)
    (let ((term (translate-value vector)))
      (convert term type "the vector")
      (component term member))))

(dolist (type (remove-if-not #'vector-type-p *records*))
  (add-operator (type-name type) (vector-constructor type))
  (dolist (member (record-members type))
    (add-operator (c "~A-~A" (string (type-name type)) (string member))
                  (vector-accessor type member))))
