#include <thread>

#include "scenario.cuh"

void write_then_read(cudaStream_t writer, cudaStream_t reader, void (*between)(cudaStream_t) = nullptr) {
  int *values = allocate(4), *out = allocate(4);
  count_from<<<1, 4, 0, writer>>>(values, 0);
  if (between != nullptr) between(writer);
  doubled<<<1, 4, 0, reader>>>(values, out);
  ok(cudaDeviceSynchronize());
  expect(download(out, 4)[3] == 6);
}

SCENARIO(ordered_streams) {
  write_then_read(nullptr, new_stream(cudaStreamDefault));
  write_then_read(cudaStreamPerThread, cudaStreamLegacy);
  write_then_read(new_stream(cudaStreamDefault), nullptr, [](cudaStream_t writer) { ok(cudaStreamDestroy(writer)); });
  write_then_read(new_stream(), new_stream(), [](cudaStream_t writer) { ok(cudaStreamQuery(writer)); });
  write_then_read(new_stream(), new_stream(), [](cudaStream_t) { ok(cudaFree(allocate(1))); });
}

SCENARIO(legacy_and_non_blocking_streams) { write_then_read(nullptr, new_stream()); }
SCENARIO(two_blocking_streams) { write_then_read(new_stream(cudaStreamDefault), cudaStreamPerThread); }

// It is ordered by the legacy stream, and races where each thread has a default stream of its own.
SCENARIO(default_streams_of_two_threads) {
  int *values = allocate(4), *out = allocate(4);
  std::thread([&] { count_from<<<1, 4>>>(values, 0); }).join();
  doubled<<<1, 4>>>(values, out);
}

SCENARIO(stream_after_a_destroyed_one) {
  int* values = allocate(4);
  for (int first = 0; first < 2; ++first) {
    const cudaStream_t stream = new_stream();
    count_from<<<1, 4, 0, stream>>>(values, first);
    ok(cudaStreamDestroy(stream));
  }
}

SCENARIO(many_threads) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([i] {
      for (int round = 0; round < 25; ++round) {
        int* values = allocate(8);
        count_from<<<1, 8, 0, cudaStreamPerThread>>>(values, i);
        expect(download(values, 8)[7] == i + 7);
        ok(cudaFree(values));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(callback_sees_the_download) {
  int *values = allocate(1), *pinned;
  ok(cudaMallocHost(&pinned, 4));
  const cudaStream_t stream = new_stream();
  count_from<<<1, 1, 0, stream>>>(values, 3);
  ok(cudaMemcpyAsync(pinned, values, 4, cudaMemcpyDeviceToHost, stream));
  ok(cudaLaunchHostFunc(stream, [](void* value) { *static_cast<int*>(value) *= 5; }, pinned));
  ok(cudaStreamSynchronize(stream));
  expect(*pinned == 15);
}

// One branch writes, through memory of the graph's own, what the other reads.
void replay_branches(bool reader_waits) {
  const cudaStream_t origin = new_stream(), branch = new_stream();
  int *out = allocate(4), *scratch;
  ok(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  ok(cudaMallocAsync(&scratch, 16, origin));
  order(origin, branch);
  count_from<<<1, 4, 0, branch>>>(scratch, 1);
  if (reader_waits) order(branch, origin);
  doubled<<<1, 4, 0, origin>>>(scratch, out);
  order(branch, origin);
  ok(cudaFreeAsync(scratch, origin));
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  ok(cudaStreamEndCapture(origin, &graph));
  expect(download(out, 1)[0] == -1);  // Nothing has run.
  ok(cudaGraphInstantiate(&instance, graph));
  ok(cudaGraphDestroy(graph));
  for (int i = 0; i < 3; ++i) ok(cudaGraphLaunch(instance, origin));
  ok(cudaStreamSynchronize(origin));
  expect(download(out, 4)[3] == 8);
}

SCENARIO(joined_branches) { replay_branches(true); }
SCENARIO(racing_branches) { replay_branches(false); }

SCENARIO(updated_and_broken_captures) {
  const cudaStream_t stream = new_stream(cudaStreamDefault), branch = new_stream();
  int* values = allocate(1);
  cudaGraph_t graph;
  const auto capture = [&](int first, auto more) {
    ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    count_from<<<1, 1, 0, stream>>>(values, first);
    more();
    return cudaStreamEndCapture(stream, &graph);
  };
  void* memory;
  const auto unjoined = [&] { order(stream, branch), count_from<<<1, 1, 0, branch>>>(values, 0); };
  expect(capture(0, unjoined) == cudaErrorStreamCaptureUnjoined);
  expect(capture(0, [&] { expect(cudaMalloc(&memory, 4) == cudaErrorStreamCaptureUnsupported); }) ==
         cudaErrorStreamCaptureInvalidated);
  expect(capture(0, [&] { cudaStreamSynchronize(stream); }) == cudaErrorStreamCaptureInvalidated);
  expect(capture(0, [&] { cudaMemsetAsync(values, 0, 4, cudaStreamLegacy); }) == cudaErrorStreamCaptureInvalidated);

  cudaGraphExec_t instance;
  cudaGraphExecUpdateResultInfo result;
  ok(capture(1, [] {}));
  ok(cudaGraphInstantiate(&instance, graph));
  ok(capture(2, [] {}));
  ok(cudaGraphExecUpdate(instance, graph, &result));
  ok(capture(3, [&] { cudaMemsetAsync(values, 0, 4, stream); }));
  expect(cudaGraphExecUpdate(instance, graph, &result) == cudaErrorGraphExecUpdateFailure);
  ok(cudaGraphLaunch(instance, stream));
  expect(download(values, 1)[0] == 2);
}
