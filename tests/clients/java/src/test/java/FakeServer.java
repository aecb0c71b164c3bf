import com.google.protobuf.Message;
import dev.lenswork.TransformServer;
import dev.lenswork.v1.Field;
import dev.lenswork.v1.GetJobRequest;
import dev.lenswork.v1.GetJobResponse;
import dev.lenswork.v1.GetResultStepDataRequest;
import dev.lenswork.v1.GetResultStepDataResponse;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.Record;
import dev.lenswork.v1.ResultChunk;
import dev.lenswork.v1.UploadJobRequest;
import dev.lenswork.v1.UploadJobResponse;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** A server on loopback whose reads and uploads a test answers by hand. Every job exists. */
final class FakeServer extends JobServiceGrpc.JobServiceImplBase implements AutoCloseable {
    final BlockingQueue<Read> reads = new LinkedBlockingQueue<>();
    final BlockingQueue<Upload> uploads = new LinkedBlockingQueue<>();
    private final Server server;

    FakeServer(int port) throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", port))
                .directExecutor()
                .flowControlWindow(1 << 20)
                .addService(this)
                .build()
                .start();
    }

    int port() {
        return server.getPort();
    }

    TransformServer client(Duration timeout) {
        return TransformServer.builder("127.0.0.1:" + port()).timeout(timeout).build();
    }

    @Override
    public void getJob(GetJobRequest request, StreamObserver<GetJobResponse> answers) {
        answers.onNext(GetJobResponse.getDefaultInstance());
        answers.onCompleted();
    }

    @Override
    public void getResultStepData(GetResultStepDataRequest request, StreamObserver<GetResultStepDataResponse> answers) {
        reads.add(new Read(request, answers));
    }

    @Override
    public StreamObserver<UploadJobRequest> uploadJob(StreamObserver<UploadJobResponse> answers) {
        var upload = new Upload(answers);
        uploads.add(upload);
        return upload;
    }

    @Override
    public void close() {
        server.shutdownNow();
        try {
            server.awaitTermination();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    static class Call<A extends Message> {
        final ServerCallStreamObserver<A> answers;
        final CompletableFuture<Void> cancelled = new CompletableFuture<>();

        Call(StreamObserver<A> answers) {
            this.answers = (ServerCallStreamObserver<A>) answers;
            this.answers.setOnCancelHandler(() -> cancelled.complete(null));
        }

        void breakOff() {
            answers.onError(Status.UNAVAILABLE.withDescription("the link broke").asException());
        }
    }

    static final class Read extends Call<GetResultStepDataResponse> {
        final GetResultStepDataRequest request;
        private long offset;

        Read(GetResultStepDataRequest request, StreamObserver<GetResultStepDataResponse> answers) {
            super(answers);
            this.request = request;
            offset = request.getOffset();
        }

        Read heartbeat() {
            return send(ResultChunk.newBuilder());
        }

        Read skipRow() {
            offset++;
            return this;
        }

        /** Sends a chunk with the schema, and a record for each id. */
        Read rows(String... ids) {
            var chunk = ResultChunk.newBuilder()
                    .setOffset(offset)
                    .addSchema(Field.newBuilder().setName("id"));
            for (String id : ids) {
                chunk.addRecords(Record.newBuilder().addFields(id));
            }
            offset += ids.length;
            return send(chunk);
        }

        void end() {
            answers.onCompleted();
        }

        private Read send(ResultChunk.Builder chunk) {
            answers.onNext(
                    GetResultStepDataResponse.newBuilder().setChunk(chunk).build());
            return this;
        }
    }

    static final class Upload extends Call<UploadJobResponse> implements StreamObserver<UploadJobRequest> {
        final CompletableFuture<Void> completed = new CompletableFuture<>();
        private final BlockingQueue<UploadJobRequest> parts = new LinkedBlockingQueue<>();

        Upload(StreamObserver<UploadJobResponse> answers) {
            super(answers);
            this.answers.disableAutoRequest();
        }

        UploadJobRequest takePart() throws InterruptedException {
            answers.request(1);
            return parts.take();
        }

        void accept(long jobId) {
            answers.request(Integer.MAX_VALUE);
            completed.join();
            answers.onNext(UploadJobResponse.newBuilder().setJobId(jobId).build());
            answers.onCompleted();
        }

        @Override
        public void onNext(UploadJobRequest part) {
            parts.add(part);
        }

        @Override
        public void onError(Throwable failure) {
            completed.completeExceptionally(failure);
        }

        @Override
        public void onCompleted() {
            completed.complete(null);
        }
    }
}
