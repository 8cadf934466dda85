// The OpenTelemetry Collector's own OTLP receiver, on the address given. It prints what it understood of
// each request, as a line of JSON.
package main

import (
	"context"
	"fmt"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func show(_ context.Context, traces ptrace.Traces) error {
	_, err := fmt.Printf("%s\n", must(new(ptrace.JSONMarshaler).MarshalTraces(traces)))
	return err
}

func main() {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	config.Protocols.HTTP.GetOrInsertDefault().ServerConfig.NetAddr.Endpoint = os.Args[1]
	settings := receivertest.NewNopSettings(factory.Type())
	receiver := must(factory.CreateTraces(context.Background(), settings, config, must(consumer.NewTraces(show))))
	if err := receiver.Start(context.Background(), componenttest.NewNopHost()); err != nil {
		panic(err)
	}
	fmt.Println("listening")
	select {}
}
