//! What a run has on the server: a work queue for each lane, one for reports, and a store of objects.

use std::time::Duration;

use async_nats::Client;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::context::PublishAckFuture;
use async_nats::jetstream::object_store::{self, GetErrorKind, ObjectStore};
use async_nats::jetstream::stream::{self, RetentionPolicy};
use async_nats::jetstream::{self, Context};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::{FleetError, failed};

/// A unit goes to another worker when its own has said nothing of it for this long.
pub(super) const SILENCE: Duration = Duration::from_secs(10);

/// The messages of a run that is never resumed are dropped after this.
const ABANDONED: Duration = Duration::from_secs(7 * 24 * 3600);

/// Reading an object would wait for ever if the server went away meanwhile.
const LONGEST_READ: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub(super) enum Queue {
    Lane(usize),
    Reports,
}

#[derive(Clone)]
pub(super) struct Channel {
    context: Context,
    /// Of both the stream and the object store.
    name: String,
    objects: ObjectStore,
}

impl Queue {
    fn name(self) -> String {
        match self {
            Self::Lane(lane) => format!("lane-{lane}"),
            Self::Reports => "reports".into(),
        }
    }
}

fn name_of(token: u64) -> String {
    format!("isomer-{token:016x}")
}

impl Channel {
    /// Makes whatever the server does not have yet.
    pub async fn create(client: &Client, token: u64, lanes: usize) -> Result<Self, FleetError> {
        let (context, name) = (jetstream::new(client.clone()), name_of(token));
        let config = stream::Config {
            name: name.clone(),
            subjects: vec![format!("isomer.run.{name}.*")],
            retention: RetentionPolicy::WorkQueue,
            max_age: ABANDONED,
            ..Default::default()
        };
        let stream = context.get_or_create_stream(config).await.map_err(failed)?;
        let objects = match context.get_object_store(&name).await {
            Ok(objects) => objects,
            Err(_) => {
                let config = object_store::Config { bucket: name.clone(), ..Default::default() };
                context.create_object_store(config).await.map_err(failed)?
            }
        };
        let channel = Self { context, name, objects };
        for queue in (0..lanes).map(Queue::Lane).chain([Queue::Reports]) {
            let config = pull::Config {
                durable_name: Some(queue.name()),
                filter_subject: channel.subject(queue),
                ack_wait: SILENCE,
                // The coordinator bounds what is out, and every idle worker has a request waiting.
                max_ack_pending: -1,
                max_waiting: 1 << 20,
                ..Default::default()
            };
            stream.get_or_create_consumer(&queue.name(), config).await.map_err(failed)?;
        }
        Ok(channel)
    }

    pub async fn open(client: &Client, token: u64) -> Result<Self, FleetError> {
        let (context, name) = (jetstream::new(client.clone()), name_of(token));
        let objects = context.get_object_store(&name).await.map_err(failed)?;
        Ok(Self { context, name, objects })
    }

    pub async fn delete(self) -> Result<(), FleetError> {
        self.context.delete_stream(&self.name).await.map_err(failed)?;
        self.context.delete_object_store(&self.name).await.map_err(failed)
    }

    fn subject(&self, queue: Queue) -> String {
        format!("isomer.run.{}.{}", self.name, queue.name())
    }

    pub async fn consumer(&self, queue: Queue) -> Result<PullConsumer, FleetError> {
        self.context.get_consumer_from_stream(queue.name(), &self.name).await.map_err(failed)
    }

    /// The result is ready once the server has the message.
    pub async fn start_sending(&self, queue: Queue, bytes: Vec<u8>) -> Result<PublishAckFuture, FleetError> {
        self.context.publish(self.subject(queue), bytes.into()).await.map_err(failed)
    }

    pub async fn send(&self, queue: Queue, bytes: Vec<u8>) -> Result<(), FleetError> {
        self.start_sending(queue, bytes).await?.await.map(drop).map_err(failed)
    }

    /// Keeps `bytes` under their hash, and gives that.
    pub async fn keep(&self, bytes: &[u8]) -> Result<String, FleetError> {
        let name = blake3::hash(bytes).to_string();
        // Writing it again would take it from under a reader.
        if self.objects.info(&name).await.is_err() {
            self.put(&name, bytes).await?;
        }
        Ok(name)
    }

    pub async fn put(&self, name: &str, mut bytes: &[u8]) -> Result<(), FleetError> {
        self.objects.put(name, &mut bytes).await.map(drop).map_err(failed)
    }

    pub async fn find(&self, name: &str) -> Result<Option<Vec<u8>>, FleetError> {
        let mut object = match self.objects.get(name).await {
            Err(error) if error.kind() == GetErrorKind::NotFound => return Ok(None),
            object => object.map_err(failed)?,
        };
        let mut bytes = Vec::new();
        timeout(LONGEST_READ, object.read_to_end(&mut bytes)).await.map_err(failed)?.map_err(failed)?;
        Ok(Some(bytes))
    }

    pub async fn get(&self, name: &str) -> Result<Vec<u8>, FleetError> {
        self.find(name).await?.ok_or_else(|| failed("it has lost an object"))
    }
}
