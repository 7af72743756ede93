define void @harmless(ptr %p, i8 %x) {
  %slot = alloca i8
  %a = load i8, ptr %p
  %b = udiv i8 %a, %x
  %c = call i8 @pure(i8 %b)
  call void @llvm.donothing()
  ret void
}

declare i8 @pure(i8) nounwind willreturn memory(read)
declare void @llvm.donothing()
