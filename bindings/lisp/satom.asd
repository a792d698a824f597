(defsystem "satom"
  :description "Kernels with scoped, ordered atomics, and bulk counting calls, on a GPU or the CPU."
  :version "0.1.0"
  :license "Apache-2.0"
  :depends-on ("alexandria" "cffi")
  :pathname "src/"
  :serial t
  :components ((:file "package")
               (:file "conditions")
               (:file "library")
               (:file "types")
               (:file "context")
               (:file "memory")
               (:module "language"
                :serial t
                :components ((:file "output")
                             (:file "lockstep")
                             (:file "terms")
                             (:file "translate")
                             (:file "pointers")
                             (:file "control")
                             (:file "arithmetic")
                             (:file "maths")
                             (:file "atomics")
                             (:file "functions")))
               (:file "launch")
               (:file "define")
               (:module "bulk"
                :serial t
                :components ((:file "arrays")
                             (:file "hll")
                             (:file "map")))))
