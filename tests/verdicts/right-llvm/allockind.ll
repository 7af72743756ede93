; ARGS: --opt opt-22 --passes instcombine
declare noalias ptr @xm(i64) allockind("alloc,uninitialized")
define void @f() {
  %p = call ptr @xm(i64 8)
  ret void
}
