target datalayout = "E-i64:64"

%pair = type { i16, i16 }

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

; On a big-endian target the first field is the high half.
define void @f(i32 %in, i8* %to) {
  %s = alloca %pair
  %whole = bitcast %pair* %s to i32*
  store i32 %in, i32* %whole
  %x = getelementptr %pair, %pair* %s, i32 0, i32 0
  store i16 5, i16* %x
  %bytes = bitcast %pair* %s to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %bytes, i64 4, i1 false)
  ret void
}
