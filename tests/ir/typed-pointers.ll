; As LLVM 13 and 14 print it.
%0 = type { i8, i32 (i8*, ...)* }

@text = constant [3 x i8] c"%d\00"
@vtable = constant { [2 x i8*] } zeroinitializer

declare i32 @printf(i8*, ...)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define i32 @call_through(%0* %0, i32 addrspace(1)* %1) {
  %3 = alloca i8**, align 8
  store i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @vtable, i32 0, inrange i32 0, i32 1), i8*** %3, align 8
  %4 = getelementptr %0, %0* %0, i64 0, i32 1
  %5 = load i32 (i8*, ...)*, i32 (i8*, ...)** %4, align 8
  %6 = call i32 (i8*, ...) %5(i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 0), i1 icmp eq (i8* null, i8* bitcast (i32 (i8*, ...)* @printf to i8*)))
  %7 = call i32 bitcast (i32 (i8*, ...)* @printf to i32 (i32)*)(i32 %6)
  call void @llvm.dbg.value(metadata i32 %7, metadata !{}, metadata !DIExpression())
  ret i32 %7
}
