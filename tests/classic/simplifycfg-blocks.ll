declare void @effect(i32)
declare i32 @get()
declare i32 @personality(...)
declare i32 @llvm.smax.i32(i32, i32)

define i32 @forward_phis(i8 %k) {
entry:
  switch i8 %k, label %a [ i8 0, label %b
                           i8 1, label %inner
                           i8 2, label %inner ]
a:
  call void @effect(i32 0)
  br label %inner
b:
  call void @effect(i32 1)
  br label %outer
inner:
  %x = phi i32 [ 1, %a ], [ 2, %entry ], [ 2, %entry ]
  br label %outer
outer:
  %y = phi i32 [ %x, %inner ], [ 3, %b ]
  ret i32 %y
}

define i32 @forward_invoke() personality ptr @personality {
entry:
  %x = invoke i32 @get() to label %fine unwind label %pad
fine:
  br label %join
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %join
join:
  %r = phi i32 [ %x, %fine ], [ 0, %pad ]
  ret i32 %r
}

define i32 @triangle_drops_noundef(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join, !prof !0
then:
  %sum = add nsw i32 %x, 1
  %max = call noundef i32 @llvm.smax.i32(i32 noundef %sum, i32 0)
  br label %join
join:
  %r = phi i32 [ %max, %then ], [ %x, %entry ]
  ret i32 %r
}

define void @either(i32 %x, i32 %y) {
entry:
  %a = icmp eq i32 %x, 0
  br i1 %a, label %yes, label %second
second:
  %b = icmp eq i32 %y, 0
  br i1 %b, label %no, label %yes
yes:
  call void @effect(i32 1)
  ret void
no:
  ret void
}

define i32 @needless_handlers() personality ptr @personality {
entry:
  %x = invoke i32 @get() nounwind to label %second unwind label %catch
second:
  invoke void @effect(i32 %x) to label %done unwind label %cleanup
done:
  ret i32 %x
catch:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 0
cleanup:
  %passing = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %passing
}

!0 = !{!"branch_weights", i32 1, i32 9}
