//! Working on every core while results still come out in order.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// Runs `work` on each item that `produce` submits, and gives `consume` the results in the order of
/// submission. `produce` is held up while the workers are busy, so few items exist at a time.
///
/// These are threads of their own and not rayon's, since an item may wait for a compiler.
pub fn map_in_order<Item: Send, Done: Send, Produced>(
    produce: impl FnOnce(&mut dyn FnMut(Item)) -> Produced,
    work: impl Fn(Item) -> Done + Sync,
    consume: impl FnMut(Done) + Send,
) -> Produced {
    /// The checker recurses as deeply as the code that it runs.
    const STACK_SIZE: usize = 16 << 20;
    let workers = rayon::current_num_threads();
    let (sender, receiver) = mpsc::sync_channel(workers);
    let (receiver, queue) = (Mutex::new(receiver), Mutex::new((0, BTreeMap::new(), consume)));
    let serve = || {
        while let Some((number, item)) = receiver.lock().ok().and_then(|it| it.recv().ok()) {
            let done = work(item);
            let (next, waiting, consume) =
                &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(number, done);
            while let Some(done) = waiting.remove(next) {
                consume(done);
                *next += 1;
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..workers {
            _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, serve);
        }
        let mut submitted = 0usize;
        produce(&mut move |item| {
            _ = sender.send((submitted, item));
            submitted += 1;
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_items() {
        let mut results = Vec::new();
        let uneven = |it: u64| (0..(it % 7) * 10_000).fold(it, |it, _| std::hint::black_box(it));
        map_in_order(|submit| (0..200).for_each(submit), uneven, |it| results.push(it));
        assert_eq!(results, Vec::from_iter(0..200));
    }
}
