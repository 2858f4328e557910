import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Compiled code, collections, threads, a child process, and the faults that a JVM turns into exceptions. */
public class Exercise {
    static long churn(long seed) {
        Map<Long, long[]> kept = new HashMap<>();
        for (int i = 0; i < 500_000; i++) {
            seed = seed * 48271 % 2147483647;
            kept.put(seed % 5000, new long[16]);
        }
        return seed + kept.size();
    }

    static int nullDereferences() {
        int caught = 0;
        for (int i = 1; i <= 500_000; i++) {
            String text = i % 50_000 == 0 ? null : "text";
            try {
                caught += text.length() - 4;
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        return caught;
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        AtomicLong total = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int seed = 1; seed <= 4; seed++) {
            long own = seed;
            threads.add(new Thread(() -> total.addAndGet(churn(own))));
        }
        threads.forEach(Thread::start);
        System.out.println(nullDereferences());
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("the stack overflowed");
        }
        System.gc();
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(total + " " + new ProcessBuilder("sh", "-c", "exit 7").start().waitFor());
        System.out.println("finished");
    }
}
