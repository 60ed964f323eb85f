//! The queue against a real AMQP 1.0 broker, and against a stand-in for what only Service Bus does.

mod azure;
mod broker;
mod connecting;
mod inner;
mod locks;
mod rabbitmq;
