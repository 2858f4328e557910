// Two threads take turns at `data` by an atomic. With an argument they also write `loose` with nothing between.
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Shared {
    turn: AtomicUsize,
    data: UnsafeCell<u64>,
    loose: UnsafeCell<u64>,
}

unsafe impl Sync for Shared {}

#[no_mangle]
pub static SHARED: Shared = Shared { turn: AtomicUsize::new(0), data: UnsafeCell::new(0), loose: UnsafeCell::new(0) };
static STARTED: AtomicUsize = AtomicUsize::new(0);

fn take_turns(own: usize, races: bool) {
    STARTED.fetch_add(1, Ordering::SeqCst);
    while STARTED.load(Ordering::SeqCst) != 2 {
        std::thread::yield_now();
    }
    if races {
        unsafe { *SHARED.loose.get() = 1 };
    }
    for _ in 0..20 {
        while SHARED.turn.load(Ordering::Acquire) != own {
            std::thread::yield_now();
        }
        unsafe { *SHARED.data.get() += 1 };
        SHARED.turn.store(1 - own, Ordering::Release);
    }
}

fn main() {
    let races = std::env::args().count() > 1;
    let other = std::thread::spawn(move || take_turns(1, races));
    take_turns(0, races);
    other.join().unwrap();
}
