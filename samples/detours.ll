; if (DEBUG) x = 0; return x < 0 ? -x : x;
define i32 @distance(i32 %x) {
entry:
  br i1 false, label %debug, label %test
debug:
  br label %test
test:
  %v = phi i32 [ 0, %debug ], [ %x, %entry ]
  %below = icmp slt i32 %v, 0
  br i1 %below, label %flip, label %keep
flip:
  %minus = sub i32 0, %v
  br label %done
keep:
  br label %done
done:
  %size = phi i32 [ %minus, %flip ], [ %v, %keep ]
  ret i32 %size
}
