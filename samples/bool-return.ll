; PowerPC returns an i1 in an integer register, so its back end widens the phis that lead there.
target triple = "powerpc64le-unknown-linux-gnu"

declare i1 @is_cached(ptr)
declare i1 @fetch(ptr)
declare void @report(i1)

; Both sites are widened, and share their wide phi.
define i1 @load_page(ptr %page, i1 %offline) {
entry:
  %cached = call i1 @is_cached(ptr %page)
  br i1 %cached, label %done, label %miss

miss:
  br i1 %offline, label %done, label %download

download:
  %fetched = call i1 @fetch(ptr %page)
  br label %done

done:
  %ok = phi i1 [ true, %entry ], [ false, %miss ], [ %fetched, %download ]
  call void @report(i1 %ok)
  ret i1 %ok
}

; Nothing is widened: a branch needs %first as an i1, and %ok falls with it. Press i to watch.
define i1 @load_twice(ptr %page, i1 %offline) {
entry:
  br i1 %offline, label %check, label %download

download:
  %fetched = call i1 @fetch(ptr %page)
  br label %check

check:
  %first = phi i1 [ false, %entry ], [ %fetched, %download ]
  br i1 %first, label %done, label %retry

retry:
  %again = call i1 @fetch(ptr %page)
  br label %done

done:
  %ok = phi i1 [ %first, %check ], [ %again, %retry ]
  ret i1 %ok
}
