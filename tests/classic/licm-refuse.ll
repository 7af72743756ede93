@small = global i16 0, align 4

declare i1 @again() memory(inaccessiblemem: readwrite)

define i32 @call_may_not_return(i32 %a, i32 %b, ptr %p) {
entry:
  br label %loop
loop:
  %more = call i1 @again()
  %ratio = udiv i32 %a, %b
  %overflows = sdiv i32 %a, -1
  %may_be_null = load i32, ptr %p
  %too_wide = load i32, ptr @small, align 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %ratio
}

define void @may_be_written(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %less = sub i32 %v, 1
  store i32 %less, ptr %q
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @entered_by_address(ptr %to, i32 %a) {
entry:
  indirectbr ptr %to, [label %loop, label %done]
loop:
  %square = mul i32 %a, %a
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
