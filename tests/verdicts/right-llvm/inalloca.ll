; ARGS: --opt opt-22 --passes dse
define void @f(ptr inalloca(i32) %p) {
  store i32 1, ptr %p
  ret void
}
