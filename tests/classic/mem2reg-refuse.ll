define i8 @stays_in_memory(ptr %out) {
entry:
  %volatile = alloca i8
  %passed = alloca i8
  %stored = alloca i8
  %narrowed = alloca i16
  %widened = alloca i16
  %indexed = alloca [2 x i8]
  store volatile i8 1, ptr %volatile
  call void @use(ptr %passed)
  store ptr %stored, ptr %out
  store i16 1, ptr %narrowed
  %a = load i8, ptr %narrowed
  store i8 1, ptr %widened
  %second = getelementptr i8, ptr %indexed, i64 1
  store i8 1, ptr %second
  br label %later
later:
  %dynamic = alloca i8
  store i8 %a, ptr %dynamic
  %r = load i8, ptr %dynamic
  ret i8 %r
}

declare void @use(ptr)
