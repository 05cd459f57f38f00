# The worker's jobs. As a program, enqueues them and prints a line for each that completes.
require 'sidekiq'

redis = { url: "redis://127.0.0.1:#{ENV.fetch('PORT')}" }
Sidekiq.configure_client { |config| config.redis = redis }
Sidekiq.configure_server do |config|
  config.redis = redis
  config.options[:poll_interval_average] = 0.1
end

class Job
  include Sidekiq::Worker
  sidekiq_retry_in { 1 } # Sidekiq adds up to 9 s for each retry so far.

  def perform(name, due)
    Sidekiq.redis do |conn|
      attempt = conn.incr("attempts:#{name}")
      raise 'not yet' if name == 'flaky' && attempt < 2

      conn.rpush("done:#{name}", "#{name} attempt=#{attempt} early=#{Time.now.to_f < due}")
    end
  end
end

if $PROGRAM_NAME == __FILE__
  require 'sidekiq/api'
  due = Time.now.to_f + 1
  Job.perform_async('plain', 0)
  Job.perform_at(due, 'delayed', due)
  Job.perform_async('flaky', 0)
  %w[plain delayed flaky].each { |name| puts "done #{Sidekiq.redis { |conn| conn.blpop("done:#{name}") }.last}" }
  stats = Sidekiq::Stats.new
  puts "done workers=#{stats.processes_size} waiting=#{stats.enqueued + stats.scheduled_size + stats.retry_size}"
end
