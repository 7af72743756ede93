@scale = global i32 3, align 4
@out = global i32 0, align 4

declare i1 @again() memory(inaccessiblemem: readwrite)

define void @nested(i32 %a) {
entry:
  br label %outer
outer:
  %go = call i1 @again()
  br i1 %go, label %inner, label %done
inner:
  %square = mul nsw i32 %a, %a
  store i32 %square, ptr @out
  %more = call i1 @again()
  br i1 %more, label %inner, label %outer
done:
  ret void
}

define i32 @two_ways_in(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %loop, label %other
other:
  br label %loop
loop:
  %x = phi i32 [ 0, %entry ], [ 1, %other ], [ %next, %loop ]
  %ratio = udiv i32 %a, %b
  %next = add i32 %x, %ratio
  %more = call i1 @again()
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

define void @speculated_load_drops_noundef() {
entry:
  br label %loop
loop:
  %more = call i1 @again()
  br i1 %more, label %body, label %done
body:
  %v = load i32, ptr @scale, align 4, !noundef !{}
  store i32 %v, ptr @out
  br label %loop
done:
  ret void
}
