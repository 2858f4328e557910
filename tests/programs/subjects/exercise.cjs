// Compiled code, WebAssembly's use of SIGSEGV, the thread pool, workers, a child process and a signal.
const { execFileSync } = require("child_process");
const crypto = require("crypto");
const fs = require("fs/promises");
const { once } = require("events");
const { promisify } = require("util");
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");
const zlib = require("zlib");

function churn(seed) {
    const kept = new Map();
    for (let i = 0; i < 300000; i++) {
        seed = (seed * 48271) % 2147483647;
        kept.set(seed % 5000, { seed });
        if (i % 1000 === 0) {
            seed += (process.env.EXERCISE ?? "").length;
        }
    }
    return seed + kept.size;
}

// A module with one page of memory, whose function `f` loads from the address that it is given.
function loadOutOfBounds() {
    const bytes = Buffer.from("0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b", "hex");
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
    try {
        return f(1 << 20);
    } catch (error) {
        return error.message;
    }
}

async function main() {
    process.env.EXERCISE = "set by the program";
    const workers = [1, 2].map((seed) => once(new Worker(__filename, { workerData: seed }), "message"));
    console.log(churn(3), await Promise.all(workers), loadOutOfBounds());
    await fs.writeFile("packed", await promisify(zlib.gzip)("text ".repeat(100000)));
    console.log(crypto.createHash("sha256").update(zlib.gunzipSync(await fs.readFile("packed"))).digest("hex"));
    console.log(execFileSync("sh", ["-c", "echo $EXERCISE"], { encoding: "utf8" }));
    const alive = setInterval(() => {}, 1000);
    const signalled = once(process, "SIGUSR2");
    process.kill(process.pid, "SIGUSR2");
    await signalled;
    clearInterval(alive);
    console.log("finished");
}

if (isMainThread) {
    main();
} else {
    parentPort.postMessage(churn(workerData));
}
