import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes the topic `ledger` with Kafka's own client, in transactions that overlap. None that says "no" commits. */
class Ledger {
    static String servers;

    public static void main(String[] arguments) throws Exception {
        servers = "127.0.0.1:" + arguments[0];
        var settings = Map.of("compression.type", "zstd", "max.message.bytes", "8000000");
        try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", servers))) {
            admin.createTopics(List.of(new NewTopic("ledger", 1, (short) 1).configs(settings))).all().get();
        }
        KafkaProducer<String, String> one = producer("one"), other = producer("other"), plain = producer(null);
        one.beginTransaction();
        send(one, "first");
        one.commitTransaction();

        one.beginTransaction();
        other.beginTransaction();
        send(one, "no");
        send(other, "beside");
        // Larger than a fetch, which so holds nothing else.
        var noise = new byte[1_500_000];
        new Random(1).nextBytes(noise);
        send(one, "no " + Base64.getEncoder().encodeToString(noise));
        send(plain, "plain");
        send(one, "no");
        one.abortTransaction();
        other.commitTransaction();

        one.beginTransaction();
        send(one, "after");
        one.commitTransaction();
        send(plain, "last");
        other.beginTransaction();
        send(other, "no, it stays open");
        System.exit(0);
    }

    static KafkaProducer<String, String> producer(String transactions) {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", servers, "max.request.size", 8_000_000));
        settings.put("transactional.id", transactions);
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        if (transactions != null) {
            producer.initTransactions();
        }
        return producer;
    }

    static void send(KafkaProducer<String, String> producer, String text) throws Exception {
        var record = new ProducerRecord<String, String>("ledger", text);
        record.headers().add("without a value", null);
        producer.send(record).get();
    }
}
