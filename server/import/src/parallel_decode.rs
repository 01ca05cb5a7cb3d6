//! Decodes the pieces of a block on all cores, while one thread takes the results in order.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// How many pieces may wait. More would only leave the cache.
const MAX_AHEAD: usize = 32;

/// In what sizes a file is read and decoded. Only tests change it.
#[derive(Debug, Clone, Copy)]
pub struct ChunkSizes {
    pub block: usize,
    /// With none, nothing is decoded ahead.
    pub piece: Option<usize>,
}

impl Default for ChunkSizes {
    fn default() -> Self {
        Self { block: 4 << 20, piece: Some(48 << 10) }
    }
}

impl ChunkSizes {
    /// `None` for a text that is too short to be worth a thread.
    pub fn piece_of(self, text: &[u8]) -> Option<usize> {
        self.piece.filter(|piece| text.len() > 4 * piece && u32::try_from(text.len()).is_ok())
    }
}

struct Queue<I, T> {
    pieces: std::iter::Fuse<I>,
    /// A place for each piece that was claimed and not yet taken.
    results: VecDeque<Option<Vec<T>>>,
    taken: usize,
    spare: Vec<Vec<T>>,
    is_exhausted: bool,
    is_abandoned: bool,
    sleepers: usize,
}

struct Shared<I, T, F> {
    queue: Mutex<Queue<I, T>>,
    changed: Condvar,
    decode: F,
}

type Guard<'a, I, T> = MutexGuard<'a, Queue<I, T>>;

impl<I: Iterator, T, F: Fn(I::Item, &mut Vec<T>)> Shared<I, T, F> {
    fn lock(&self) -> Guard<'_, I, T> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, mut queue: Guard<'a, I, T>) -> Guard<'a, I, T> {
        queue.sleepers += 1;
        queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        queue.sleepers -= 1;
        queue
    }

    fn decode_one<'a>(&'a self, mut queue: Guard<'a, I, T>) -> Guard<'a, I, T> {
        let Some(piece) = queue.pieces.next() else {
            queue.is_exhausted = true;
            self.changed.notify_all();
            return queue;
        };
        let (number, mut items) = (queue.taken + queue.results.len(), queue.spare.pop().unwrap_or_default());
        queue.results.push_back(None);
        drop(queue);
        items.clear();
        (self.decode)(piece, &mut items);
        let mut queue = self.lock();
        let place = number - queue.taken;
        queue.results[place] = Some(items);
        if place == 0 && queue.sleepers > 0 {
            self.changed.notify_all();
        }
        queue
    }

    fn help(&self) {
        let (_alarm, mut queue) = (Alarm(self), self.lock());
        while !queue.is_exhausted && !queue.is_abandoned {
            queue = if queue.results.len() < MAX_AHEAD { self.decode_one(queue) } else { self.wait(queue) };
        }
    }

    fn next(&self, used: Option<Vec<T>>) -> Option<Vec<T>> {
        let mut queue = self.lock();
        queue.spare.extend(used);
        loop {
            if let Some(items) = queue.results.pop_front_if(|result| result.is_some()) {
                queue.taken += 1;
                if queue.sleepers > 0 && queue.results.len() <= MAX_AHEAD / 2 {
                    self.changed.notify_all();
                }
                return items;
            }
            if queue.is_abandoned || (queue.is_exhausted && queue.results.is_empty()) {
                return None;
            }
            let has_work = !queue.is_exhausted && queue.results.len() < MAX_AHEAD;
            queue = if has_work { self.decode_one(queue) } else { self.wait(queue) };
        }
    }
}

/// Keeps the others from waiting for ever for a thread that has panicked.
struct Alarm<'a, I, T, F>(&'a Shared<I, T, F>);

impl<I, T, F> Drop for Alarm<'_, I, T, F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.queue.lock().unwrap_or_else(PoisonError::into_inner).is_abandoned = true;
            self.0.changed.notify_all();
        }
    }
}

/// This thread calls `take` for each piece, and decodes when it would have to wait. The first helper to start runs
/// `meanwhile`, which reads and unpacks the next block.
#[inline(always)]
pub fn decode_in_order<I: Iterator + Send, T: Send>(
    pieces: I,
    decode: impl Fn(I::Item, &mut Vec<T>) + Sync,
    meanwhile: impl FnOnce() + Send,
    mut take: impl FnMut(&[T]),
) {
    let (results, taken, spare, is_exhausted, is_abandoned, sleepers) = Default::default();
    let queue = Mutex::new(Queue {
        pieces: pieces.fuse(),
        results,
        taken,
        spare,
        is_exhausted,
        is_abandoned,
        sleepers,
    });
    let shared = Shared { queue, changed: Condvar::new(), decode };
    let meanwhile = Mutex::new(Some(meanwhile));
    let run_meanwhile = || {
        let unclaimed = meanwhile.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(work) = unclaimed {
            work();
        }
    };
    rayon::in_place_scope(|scope| {
        let _alarm = Alarm(&shared);
        // This thread takes one core, and it does all the work while the pool is busy.
        for _ in 1..rayon::current_num_threads().min(MAX_AHEAD) {
            scope.spawn(|_| {
                run_meanwhile();
                shared.help();
            });
        }
        let mut used = None;
        while let Some(items) = shared.next(used) {
            take(&items);
            used = Some(items);
        }
        run_meanwhile();
    });
}
